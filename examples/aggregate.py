"""Sums the values of each key: key,value lines in, key,sum lines out, all integers.

vonk submit examples/aggregate.py INPUT OUTPUT_DIR
"""

import sys

from pyspark import SparkContext


def parse(line: str) -> tuple[int, int]:
    key, value = line.split(",")
    return int(key), int(value)


if len(sys.argv) != 3:
    sys.exit(__doc__)
source, output = sys.argv[1:]

with SparkContext(appName="aggregate") as sc:
    sums = sc.textFile(source).map(parse).reduceByKey(lambda a, b: a + b)
    sums.map(lambda pair: f"{pair[0]},{pair[1]}").saveAsTextFile(output)
