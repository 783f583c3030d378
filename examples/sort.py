"""Sorts lines. The parts, read in the order of their names, are the sorted text.

vonk submit examples/sort.py INPUT OUTPUT_DIR
"""

import sys

from pyspark import SparkContext

if len(sys.argv) != 3:
    sys.exit(__doc__)
source, output = sys.argv[1:]

with SparkContext(appName="sort") as sc:
    sc.textFile(source).sortBy(lambda line: line).saveAsTextFile(output)
