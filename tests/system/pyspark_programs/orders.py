"""A PySpark program with a cache, a skewed join, a reused shuffle and, given any argument, a failure."""

import contextlib
import sys
from operator import add

from pyspark import SparkContext


def score(order):
    amount, region = order[1]
    return region, sum(i * i for i in range(amount))


sc = SparkContext(appName="orders")
orders = sc.range(300_000, numSlices=8).map(lambda i: (0 if i % 2 else i % 977, i % 61)).cache()
regions = sc.parallelize([(i, f"region {i % 7}") for i in range(977)], 2)
totals = orders.reduceByKey(add, 4)
totals.count()
scores = orders.join(regions, 8).map(score)
scores.union(totals).reduceByKey(add, 4).collect()
if sys.argv[1:]:
    with contextlib.suppress(Exception):
        totals.coalesce(1).map(lambda total: 1 / total[0]).sum()
sc.stop()
