"""Prints the commonest words of a text, or saves the count of every word.

vonk submit examples/wordcount.py INPUT [OUTPUT_DIR]
"""

import sys

from pyspark import SparkContext

if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)

with SparkContext(appName="wordcount") as sc:
    words = sc.textFile(sys.argv[1]).flatMap(lambda line: line.split())
    counts = words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    if len(sys.argv) == 3:
        counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(sys.argv[2])
    else:
        for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
            print(f"{count:10}  {word}")
