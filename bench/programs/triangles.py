"""Counts the triangles of a graph, as triangles.c does.

vonk submit bench/programs/triangles.py EDGES OUTPUT_DIR
"""

import sys
from itertools import combinations
from operator import add

from pyspark import SparkContext


def parse(line: str) -> tuple[int, int]:
    a, b = map(int, line.split(","))
    return (a, b) if a < b else (b, a)


def owner_first(edge: tuple[int, tuple[tuple[int, int], int]]) -> tuple[int, int]:
    b, ((a, degree_a), degree_b) = edge
    return (a, b) if degree_a <= degree_b else (b, a)


source, output = sys.argv[1:]

with SparkContext(appName="triangles") as sc:
    edges = sc.textFile(source).map(parse).filter(lambda edge: edge[0] != edge[1]).distinct().cache()
    degrees = edges.flatMap(lambda edge: [(edge[0], 1), (edge[1], 1)]).reduceByKey(add).cache()
    halves = edges.join(degrees).map(lambda row: (row[1][0], (row[0], row[1][1])))
    owned = halves.join(degrees).map(owner_first).groupByKey()
    wedges = owned.flatMap(lambda pair: [(ends, None) for ends in combinations(sorted(pair[1]), 2)])
    count = wedges.join(edges.map(lambda edge: (edge, None))).count()
    sc.parallelize([count], 1).saveAsTextFile(output)
