"""Each user's five best items, as top_k.c finds them.

vonk submit bench/programs/top_k.py SCORES OUTPUT_DIR
"""

import heapq
import sys

from pyspark import SparkContext

K = 5
Scored = tuple[float, int]  # the item is negated, so that the greater tuple is the better


def parse(line: str) -> tuple[int, Scored]:
    user, item, score = line.split(",")
    return int(user), (float(score), -int(item))


def insert(heap: list[Scored], scored: Scored) -> list[Scored]:
    if len(heap) < K:
        heapq.heappush(heap, scored)
    else:
        heapq.heappushpop(heap, scored)
    return heap


def merge(a: list[Scored], b: list[Scored]) -> list[Scored]:
    return sorted(a + b)[-K:]


source, output = sys.argv[1:]

with SparkContext(appName="top_k") as sc:
    best = sc.textFile(source).map(parse).aggregateByKey([], insert, merge)
    rows = best.flatMapValues(lambda heap: sorted(heap, reverse=True))
    rows.map(lambda row: f"{row[0]},{-row[1][1]},{row[1][0]}").saveAsTextFile(output)
