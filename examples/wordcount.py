"""Prints the commonest words of a text: vonk submit examples/wordcount.py FILE_OR_FOLDER"""

import sys

from pyspark import SparkContext

if len(sys.argv) != 2:
    sys.exit(__doc__)

with SparkContext(appName="wordcount") as sc:
    words = sc.textFile(sys.argv[1]).flatMap(lambda line: line.split())
    counts = words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
        print(f"{count:10}  {word}")
