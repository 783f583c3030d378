"""Every operator and action in one context: operators.py ITEMS PATTERN OUTPUT runs those whose names match.

Prints `name<TAB>seconds` for each, and saves a digest of each answer. Inputs are cached beforehand. A transformation
is followed by a filter that keeps a few records, so that all are made into objects and the answer can be compared.
"""

import datetime
import hashlib
import operator
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy
from pyspark import Row, SparkContext, StorageLevel

PRIME = 7919
RECORDS_PER_KEY = 4
TEXT_FORMATS = "org.apache.hadoop.mapred.TextOutputFormat", "org.apache.hadoop.mapred.TextInputFormat"
TEXT_WRITABLES = "org.apache.hadoop.io.LongWritable", "org.apache.hadoop.io.Text"
Cases = dict[str, Callable[..., Any]]

items, pattern, output = int(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
sc: Any
scratch: str


@dataclass(frozen=True, order=True)
class Place:
    number: int
    city: str


class Sale(NamedTuple):
    number: int
    price: float
    shop: str


class Slim:
    __slots__ = ("number", "shop")

    def __init__(self, number: int, shop: str) -> None:
        self.number, self.shop = number, shop


MAIN_KEYS: Cases = {
    "int": lambda n: n,
    "str": lambda n: f"user-{n}",
    "tuple": lambda n: (n % 1000, f"page{n // 1000}"),
    "dataclass": lambda n: Place(n, "Ghent"),
}
OTHER_KEYS: Cases = {
    "float": lambda n: n / 8,
    "big int": lambda n: n << 70,
    "bytes": lambda n: b"user-%d" % n,
    "long str": lambda n: f"https://example.org/café/{'path/' * 20}{n}",
    "date": lambda n: datetime.date.fromordinal(n % 3000000 + 1),
    "Decimal": lambda n: Decimal(n) / 100,
    "frozenset": lambda n: frozenset([n, -1]),
}
VALUES: Cases = {
    "long str": lambda n: f"{n} {'words of a review ' * 20}",
    "list": lambda n: [n, n + 1, n / 2, None, "north"],
    "set": lambda n: {n, n + 1, n + 2},
    "dict": lambda n: {"number": n, "price": n / 2, "shop": "north"},
    "namedtuple": lambda n: Sale(n, n / 2, "north"),
    "Row": lambda n: Row(number=n, price=n / 2, shop="north"),
    "dataclass": lambda n: Place(n, "Ghent"),
    "slots": lambda n: Slim(n, "north"),
    "array": lambda n: numpy.full(8, n / 2),
}


def add(a: Any, b: Any) -> Any:
    return a + b


def in_order(rdd: Any, number: Callable[[Any], Any] = lambda pair: pair[1]) -> Any:
    return rdd.filter(lambda record: number(record) % 997 == 0).collect()


def some(rdd: Any, number: Callable[[Any], Any] = lambda pair: pair[1]) -> Any:
    return sorted(map(repr, in_order(rdd, number)))


def some_numbers(rdd: Any) -> Any:
    return some(rdd, lambda n: n)


def some_joined(rdd: Any) -> Any:
    return some(rdd, lambda pair: pair[1][0] or pair[1][1] or 0)


def some_sizes(rdd: Any) -> Any:
    return some(rdd.mapValues(lambda groups: sum(map(sum, groups))))


def twice(rdd: Any, level: Any) -> Any:
    kept = rdd.map(lambda n: n + 1).persist(level)
    return kept.sum(), kept.sum(), kept.unpersist().is_cached


def checkpointed(rdd: Any, method: str) -> Any:
    kept = rdd.map(lambda n: n + 1)
    getattr(kept, method)()
    return kept.count(), kept.sum()


def accumulated(rdd: Any) -> Any:
    total = sc.accumulator(0)
    rdd.foreach(lambda n: total.add(n))
    return total.value


def looked_up(rdd: Any, shared: bool) -> Any:
    table = {n: str(n) for n in range(items)}
    if not shared:
        return some_numbers(rdd.map(lambda n: len(table[n]) + n))
    sent = sc.broadcast(table)
    return some_numbers(rdd.map(lambda n: len(sent.value[n]) + n))


def iterated(pairs: Any) -> Any:
    labels = links = pairs.sample(False, 0.2, 1).mapValues(lambda n: n // RECORDS_PER_KEY).cache()
    for _ in range(3):
        labels = links.join(labels).values().union(labels).reduceByKey(min, 2).cache()
        labels.count()
    return some(labels)


NARROW: Cases = {
    "map": lambda numbers: some_numbers(numbers.map(lambda n: n + 1)),
    "flatMap": lambda numbers: some_numbers(numbers.flatMap(lambda n: (n, n + 1))),
    "filter": some_numbers,
    "mapPartitions": lambda numbers: some_numbers(numbers.mapPartitions(lambda ns: (n + 1 for n in ns))),
    "mapPartitionsWithIndex": lambda numbers: some_numbers(numbers.mapPartitionsWithIndex(lambda i, ns: ns)),
    "barrier": lambda numbers: some_numbers(numbers.barrier().mapPartitions(lambda ns: ns)),
    "glom": lambda numbers: numbers.glom().map(len).collect(),
    "keyBy": lambda numbers: some(numbers.keyBy(str)),
    "pipe": lambda numbers: some(numbers.pipe("cat"), int),
    "union": lambda numbers: some_numbers(numbers.union(numbers)),
    "cartesian": lambda numbers: some(sc.range(3, numSlices=1).cartesian(numbers)),
    "coalesce": lambda numbers: some_numbers(numbers.coalesce(1)),
    "repartition": lambda numbers: some_numbers(numbers.repartition(4)),
    "zip": lambda numbers: some(numbers.zip(numbers)),
    "zipWithIndex": lambda numbers: some(numbers.zipWithIndex()),
    "zipWithUniqueId": lambda numbers: some(numbers.zipWithUniqueId()),
    "sample": lambda numbers: some_numbers(numbers.sample(False, 0.5, 1)),
    "sample with replacement": lambda numbers: some_numbers(numbers.sample(True, 0.5, 1)),
    "randomSplit": lambda numbers: [some_numbers(part) for part in numbers.randomSplit([1, 3], 1)],
    "cache": lambda numbers: twice(numbers, StorageLevel.MEMORY_ONLY),
    "persist on disk": lambda numbers: twice(numbers, StorageLevel.DISK_ONLY),
    "checkpoint": lambda numbers: checkpointed(numbers, "checkpoint"),
    "localCheckpoint": lambda numbers: checkpointed(numbers, "localCheckpoint"),
    "accumulator": accumulated,
    "broadcast": lambda numbers: looked_up(numbers, shared=True),
    "a large closure": lambda numbers: looked_up(numbers, shared=False),
    "range": lambda _: sc.range(items).sum(),
    "groupBy, one hot key": lambda numbers: sorted(numbers.groupBy(lambda n: n < 9).mapValues(sum).collect()),
}
NUMBER_ACTIONS = {
    **dict.fromkeys(["count", "sum", "min", "max", "mean", "stats", "variance", "stdev", "first", "isEmpty"], ()),
    **dict.fromkeys(["sampleVariance", "sampleStdev"], ()),
    **dict.fromkeys(["reduce", "treeReduce"], (add,)),
    **dict.fromkeys(["aggregate", "treeAggregate"], (0, add, add)),
    **dict.fromkeys(["countApprox", "sumApprox", "meanApprox"], (100_000,)),
    **dict.fromkeys(["take", "top", "takeOrdered", "histogram"], (100,)),
    "fold": (0, add),
    "takeSample": (False, 100, 1),
    "foreach": (lambda n: None,),
    "foreachPartition": (lambda ns: sum(ns) and None,),
}
PAIRS: Cases = {
    "keys": lambda pairs: some_numbers(pairs.keys()),
    "values": lambda pairs: some_numbers(pairs.values()),
    "mapValues": lambda pairs: some(pairs.mapValues(lambda n: n + 1)),
    "flatMapValues": lambda pairs: some(pairs.flatMapValues(lambda n: (n, n + 1))),
    "sampleByKey": lambda pairs: some(pairs.keyBy(lambda _: 0).sampleByKey(False, {0: 0.5}, 1).values()),
    "toLocalIterator": lambda pairs: sum(n for _, n in pairs.toLocalIterator()),
    "collect": lambda pairs: pairs.collect()[::997],
    "takeOrdered by a key": lambda pairs: pairs.takeOrdered(100, lambda pair: -pair[1]),
    "a loop of joins and unions": iterated,
    "saveAsTextFile": lambda pairs: pairs.saveAsTextFile(f"{scratch}/text"),
    "textFile": lambda _: some(sc.textFile(f"{scratch}/text"), lambda line: int(line[1 : line.index(",")])),
    "wholeTextFiles": lambda _: sc.wholeTextFiles(f"{scratch}/text").values().map(len).sum(),
    "binaryFiles": lambda _: sc.binaryFiles(f"{scratch}/text").values().map(len).sum(),
    "saveAsPickleFile": lambda pairs: pairs.saveAsPickleFile(f"{scratch}/pickles"),
    "pickleFile": lambda _: some(sc.pickleFile(f"{scratch}/pickles")),
    "saveAsSequenceFile": lambda pairs: pairs.saveAsSequenceFile(f"{scratch}/sequence"),
    "sequenceFile": lambda _: some(sc.sequenceFile(f"{scratch}/sequence")),
    "saveAsHadoopFile": lambda pairs: pairs.saveAsHadoopFile(f"{scratch}/hadoop", TEXT_FORMATS[0]),
    "hadoopFile": lambda _: sc.hadoopFile(f"{scratch}/hadoop", TEXT_FORMATS[1], *TEXT_WRITABLES).keys().sum(),
}
# These also get a smaller RDD, with one record for each of half the keys and for as many others.
FOR_ALL_KEYS: Cases = {
    "reduceByKey": lambda pairs, _: some(pairs.reduceByKey(add)),
    "join": lambda pairs, other: some_joined(pairs.join(other)),
    "sortByKey": lambda pairs, _: [repr(key) for key, _ in in_order(pairs.sortByKey())],
}
FOR_MAIN_KEYS: Cases = {
    "foldByKey": lambda pairs, _: some(pairs.foldByKey(0, add)),
    "aggregateByKey": lambda pairs, _: some_joined(
        pairs.aggregateByKey((0, 0), lambda a, n: (a[0] + n, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1]))
    ),
    "combineByKey": lambda pairs, _: some(pairs.combineByKey(lambda n: [n], lambda a, n: [*a, n], add).mapValues(sum)),
    "groupByKey": lambda pairs, _: some(pairs.groupByKey().mapValues(sum)),
    "partitionBy": lambda pairs, _: some(pairs.partitionBy(4)),
    "repartitionAndSortWithinPartitions": lambda pairs, _: some(pairs.repartitionAndSortWithinPartitions(4)),
    "sortBy": lambda pairs, _: in_order(pairs.sortBy(lambda pair: pair, False)),
    "cogroup": lambda pairs, other: some_sizes(pairs.cogroup(other)),
    "groupWith": lambda pairs, other: some_sizes(other.groupWith(other, pairs)),
    "leftOuterJoin": lambda pairs, other: some_joined(pairs.leftOuterJoin(other)),
    "rightOuterJoin": lambda pairs, other: some_joined(pairs.rightOuterJoin(other)),
    "fullOuterJoin": lambda pairs, other: some_joined(pairs.fullOuterJoin(other)),
    "subtractByKey": lambda pairs, other: some(pairs.subtractByKey(other)),
    "distinct": lambda pairs, _: pairs.keys().distinct().map(bool).sum(),
    "intersection": lambda pairs, other: pairs.keys().intersection(other.keys()).map(bool).sum(),
    "subtract": lambda pairs, other: pairs.keys().subtract(other.keys()).map(bool).sum(),
    "countByKey": lambda pairs, _: len(pairs.countByKey()),
    "countByValue": lambda pairs, _: len(pairs.countByValue()),
    "countApproxDistinct": lambda pairs, _: pairs.keys().countApproxDistinct() > 0,
    "reduceByKeyLocally": lambda pairs, _: sum(pairs.reduceByKeyLocally(add).values()),
    "collectAsMap": lambda pairs, _: sum(pairs.collectAsMap().values()),
    "lookup": lambda pairs, other: pairs.lookup(other.first()[0]),
}
# These get the same records as a list.
FOR_VALUES: Cases = {
    "a cached pass": lambda pairs, _: pairs.map(lambda pair: pair[0]).sum(),
    "groupByKey": lambda pairs, _: pairs.groupByKey().map(lambda group: len(list(group[1])) * group[0]).sum(),
    "collect": lambda pairs, _: len(pairs.collect()),
    "parallelize": lambda _, records: sc.parallelize(records).map(lambda pair: pair[0]).sum(),
}
# Sets have no order, and PySpark fails to bring a script's class with slots back to the driver.
IMPOSSIBLE = "sortByKey, frozenset keys", "collect, slots values"


def cached(make: Callable[[int], Any], count: int) -> Any:
    rdd = sc.range(count, numSlices=2).map(make).cache()
    rdd.count()
    return rdd


def numbers() -> tuple[Any, ...]:
    return (cached(lambda n: n * PRIME % items, items),)


def keyed(key: Callable[[int], Any]) -> tuple[Any, ...]:
    keys = items // RECORDS_PER_KEY
    return cached(lambda n: (key(n * PRIME % keys), n), items), cached(lambda n: (key(2 * n), n), keys)


def valued(value: Callable[[int], Any]) -> tuple[Any, ...]:
    def record(n: int) -> Any:
        return n * PRIME % (items // RECORDS_PER_KEY), value(n)

    return cached(record, items), [*map(record, range(items))]


def groups() -> Iterator[tuple[str, Callable[[], tuple[Any, ...]], Cases]]:
    """Cases, with what makes their inputs and the end of their names."""
    actions: Cases = {name: operator.methodcaller(name, *given) for name, given in NUMBER_ACTIONS.items()}
    yield "", numbers, NARROW | actions
    yield "", lambda: keyed(MAIN_KEYS["int"])[:1], PAIRS
    for kind, key in (MAIN_KEYS | OTHER_KEYS).items():
        yield f", {kind} keys", partial(keyed, key), FOR_ALL_KEYS | (FOR_MAIN_KEYS if kind in MAIN_KEYS else {})
    for kind, value in VALUES.items():
        yield f", {kind} values", partial(valued, value), FOR_VALUES


def shown(answer: Any) -> str:
    """Without the last digits of a float, which depend on the order of additions."""
    if hasattr(answer, "asDict"):
        return shown(answer.variance())
    return f"{answer:.9g}" if isinstance(answer, float) else repr(answer)


with SparkContext(appName="operators") as sc, tempfile.TemporaryDirectory() as scratch, output.open("w") as answers:
    sc.setCheckpointDir(f"{scratch}/checkpoints")
    for ending, make_inputs, cases in groups():
        named = {name + ending: case for name, case in cases.items()}
        chosen = {name: case for name, case in named.items() if re.search(pattern, name) and name not in IMPOSSIBLE}
        inputs = make_inputs() if chosen else ()
        for name, case in chosen.items():
            start = perf_counter()
            answer = case(*inputs)
            print(f"{name}\t{perf_counter() - start}", flush=True)
            print(name, hashlib.sha256(shown(answer).encode()).hexdigest(), sep="\t", file=answers, flush=True)
