"""The inner join of key,a lines with key,b lines, all integers. Writes key,a,b lines.

vonk submit examples/join.py LEFT RIGHT OUTPUT_DIR
"""

import sys

from pyspark import SparkContext


def parse(line: str) -> tuple[int, int]:
    key, value = line.split(",")
    return int(key), int(value)


def as_line(row: tuple[int, tuple[int, int]]) -> str:
    key, (a, b) = row
    return f"{key},{a},{b}"


if len(sys.argv) != 4:
    sys.exit(__doc__)
left, right, output = sys.argv[1:]

with SparkContext(appName="join") as sc:
    joined = sc.textFile(left).map(parse).join(sc.textFile(right).map(parse))
    joined.map(as_line).saveAsTextFile(output)
