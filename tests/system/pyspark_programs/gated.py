"""A word count that stands still where a test wants it: `gated.py INPUT OUTPUT GATES`.

Each map task prints "map" and waits for the file GATES/map. Once all are done the driver prints "mapped" and waits for
GATES/reduce.
"""

import os
import sys
import time
from operator import add

from pyspark import SparkContext

source, output, gates = sys.argv[1:]


def pass_gate(name, say):
    if not os.path.exists(os.path.join(gates, name)):
        print(say, flush=True)
    while not os.path.exists(os.path.join(gates, name)):
        time.sleep(0.01)


def words(lines):
    pass_gate("map", "map")
    return ((word, 1) for line in lines for word in line.split())


with SparkContext() as sc:
    counts = sc.textFile(source, 6).mapPartitions(words).reduceByKey(add, 6)
    sc.runJob(counts, lambda pairs: [len(list(pairs))], [0])  # which also connects the executors
    pass_gate("reduce", "mapped")
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(output)
