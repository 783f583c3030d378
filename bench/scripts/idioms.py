"""One idiom of real programs: idioms.py NAME ITEMS OUTPUT. Saves its answer, and prints the seconds of its jobs."""

import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkContext

PRIME = 7919


class Sale(NamedTuple):
    number: int
    price: float
    shop: str


def tuple_keys() -> Any:
    visits = numbers.map(lambda n: ((n % 1000, f"page{n % 97}"), 1))
    return visits.reduceByKey(lambda a, b: a + b).collect()


def namedtuples() -> Any:
    groups = numbers.map(lambda n: (n % 50000, Sale(n, n / 2, "north"))).groupByKey()
    return groups.mapValues(lambda sales: sum(sale.price for sale in sales)).collect()


def dict_values() -> Any:
    groups = numbers.map(lambda n: (n % 50000, {"number": n, "price": n / 2, "shop": "north"})).groupByKey()
    return groups.mapValues(lambda sales: sum(sale["price"] for sale in sales)).collect()


def aggregate_by_key() -> Any:
    keyed = numbers.map(lambda n: (n * PRIME % 100003, n))
    sums = keyed.aggregateByKey((0, 0), lambda a, n: (a[0] + n, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1]))
    return sums.collect()


def group_by() -> Any:
    return numbers.groupBy(lambda n: n % 1000).mapValues(sum).collect()


def sort_by() -> Any:
    ranked = numbers.map(lambda n: (n, n * PRIME % 1000003)).sortBy(lambda pair: -pair[1])
    return [ranked.filter(lambda pair: pair[0] % 1000 == 0).collect()]


def collect() -> Any:
    return [numbers.map(lambda n: (n, str(n))).collect()[::1000]]


def parallelize() -> Any:
    return [sc.parallelize(pairs).map(lambda pair: len(pair[1])).sum()]


name, items, output = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
pairs = [(n, str(n)) for n in range(items)] if name == "parallelize" else []
with SparkContext(appName=name) as sc:
    numbers = sc.range(items)
    sc.range(sc.defaultParallelism).sum()  # starts the workers
    start = time.perf_counter()
    answer = globals()[name]()
    print("seconds:", time.perf_counter() - start)
output.write_text("".join(f"{record}\n" for record in answer))
