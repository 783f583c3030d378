"""The connected components of a graph, as components.c finds them.

vonk submit examples/components.py EDGES OUTPUT_DIR
"""

import sys

from pyspark import SparkContext

Label = tuple[int, bool]  # the least node seen, and whether it has just fallen


def both_ways(line: str) -> list[tuple[int, int]]:
    try:
        a, b = map(int, line.split(","))
    except ValueError:
        raise ValueError(f"expected two integers with a comma between: {line!r}") from None
    return [(a, b), (b, a)]


def offer(sender: tuple[list[int], Label]) -> list[tuple[int, int]]:
    neighbours, (least, _) = sender
    return [(neighbour, least) for neighbour in neighbours]


def choose(choice: tuple[Label, int | None]) -> Label:
    (least, _), offered = choice
    return (offered, True) if offered is not None and offered < least else (least, False)


if len(sys.argv) != 3:
    sys.exit(__doc__)
source, output = sys.argv[1:]

with SparkContext(appName="components") as sc:
    graph = sc.textFile(source).filter(str.strip).flatMap(both_ways).groupByKey().mapValues(list).cache()
    partitions = graph.getNumPartitions()
    nodes = fresh = graph.map(lambda pair: (pair[0], (pair[0], True)), preservesPartitioning=True)
    while fresh.count():
        offers = graph.join(fresh, partitions).values().flatMap(offer).reduceByKey(min, partitions)
        nodes = nodes.leftOuterJoin(offers, partitions).mapValues(choose).cache()
        fresh = nodes.filter(lambda pair: pair[1][1])
    nodes.map(lambda pair: f"{pair[0]},{pair[1][0]}").saveAsTextFile(output)
