"""Lists the documents that each word is in, as inverted_index.c does.

vonk submit examples/inverted_index.py DOCUMENTS OUTPUT_DIR
"""

import re
import sys

from pyspark import SparkContext

WORD = re.compile("[A-Za-z0-9]+")


def postings_of(line: str) -> list[tuple[str, int]]:
    number, _, text = line.partition("\t")
    try:
        document = int(number)
    except ValueError:
        raise ValueError(f"expected id<TAB>text: {line!r}") from None
    return [(word, document) for word in set(map(str.lower, WORD.findall(text)))]


if len(sys.argv) != 3:
    sys.exit(__doc__)
source, output = sys.argv[1:]

with SparkContext(appName="inverted_index") as sc:
    postings = sc.textFile(source).filter(str.strip).flatMap(postings_of)
    index = postings.groupByKey().mapValues(lambda documents: sorted(set(documents)))
    index.map(lambda pair: f"{pair[0]}\t{','.join(map(str, pair[1]))}").saveAsTextFile(output)
