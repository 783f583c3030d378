"""Seeded random pipelines over mixed values: pipelines.py MASTER FIRST_SEED SEEDS. Prints a line of JSON for each.

A pipeline tracks what Spark promises about it, and its answer shows no more than that.
"""

import datetime
import enum
import json
import operator
import random
import sys
import zlib
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from pyspark import Row, SparkContext, StorageLevel

Pair = namedtuple("Pair", "left right")


class Suit(enum.Enum):
    HEARTS = 1
    SPADES = 2


@dataclass(frozen=True)
class Point:
    x: int
    label: str


class Name:
    """Equal whatever the case, so equal instances pickle differently."""

    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return isinstance(other, Name) and self.text.lower() == other.text.lower()

    def __hash__(self):
        return hash(self.text.lower())

    def __repr__(self):
        return f"Name({self.text})"


NUMBERS = [0, -0.0, False, 1, 1.0, True, Decimal(1), -1, -2, 0.5, Decimal("0.50"), 7, 255, 2**31, 2**53 + 1, 2.0**53]
NUMBERS += [2**61 - 1, 2**63 - 1, -(2**63), 2**63, 2**64, 2.0**64, -(10**30), 1e300, float("inf"), 5e-324]
STRINGS = ["", "a", "A", "a\0", "ab", "é", "\uffff", "😀", "a" * 40, "a" * 40 + "b", "1"]
BYTES = [b"", b"a", b"a\0", b"\xff", b"ab"]
TUPLES = [(1, "a"), (1.0, "a"), Pair(True, "a"), Pair(2, "é"), (2, ""), (-1, "a"), (2**70, "b"), (0.5, "b"), (1,)]
DAYS = [datetime.date(2024, 2, 29), datetime.date(1, 1, 1), datetime.date(1969, 12, 31)]
OBJECTS = [None, (), (None, (1, b"a")), (None, (True, b"a")), Fraction(1, 2), Fraction(1, 3), 1 + 0j, Suit.HEARTS]
OBJECTS += [Suit.SPADES, Point(1, "a"), Point(True, "a"), Point(2, "b"), Name("ann"), Name("ANN"), frozenset({1, 2})]
OBJECTS += [(Name("Ann"), 1), (Name("anN"), 1.0), Row(a=1, b="a"), datetime.datetime(2024, 2, 29, 12), "\ud800"]
SORTABLE = [NUMBERS, STRINGS, BYTES, TUPLES, DAYS, list(range(-3, 9))]
HASHABLE = [*NUMBERS, *STRINGS, *BYTES, *TUPLES, *DAYS, *OBJECTS]
VALUES = [*HASHABLE, [], [1, [2.0, None]], {"a": 1, 2: [True]}, {3}, bytearray(b"a"), range(3), float("nan")]


def show(value, typed=False):
    """Unless `typed`, the same text for equal values."""
    if isinstance(value, tuple | list | set | frozenset | dict):
        items = [show(item, typed) for item in (value.items() if isinstance(value, dict) else value)]
        kind = "tuple" if isinstance(value, tuple) and not typed else type(value).__name__
        return f"{kind}({', '.join(sorted(items) if isinstance(value, set | frozenset) else items)})"
    if typed:
        return ascii(value)
    if isinstance(value, int | float | complex | Decimal | Fraction) and abs(value) < 10**400:
        return str(Fraction(value.real))
    if isinstance(value, Point):
        return f"Point{show((value.x, value.label))}"
    return ascii(value).lower() if isinstance(value, Name) else ascii(value)


def code(value):
    return zlib.crc32(show(value).encode())


def bag(values):
    return sorted(values, key=lambda value: (show(value), show(value, typed=True)))


class Pipeline:
    """An RDD of pairs. Each method whose name starts with step_ adds to it."""

    def __init__(self, sc, seed):
        self.sc, self.random, self.log = sc, random.Random(seed), []
        self.keys = self.random.choice([HASHABLE, HASHABLE, OBJECTS, *SORTABLE])
        self.rdd = self.source(VALUES)
        self.ordered = True  # the order of records is promised
        self.placed = True  # and the partition of each
        self.typed = True  # and which of several equal values stands for them
        self.cached = False

    def source(self, values):
        values = self.random.sample(values, self.random.choice([1, 3, len(values)]))
        size = self.random.choice([0, 1, 12, 40, 40, 40, 90, 90])
        pairs = [(self.random.choice(self.keys), self.random.choice(values)) for _ in range(size)]
        return self.sc.parallelize(pairs, self.random.randint(1, 3))

    def pick(self, *choices):
        index = self.random.randrange(len(choices))
        self.log[-1] += f" {index}"
        return choices[index]

    def parts(self):
        few = self.placed and self.rdd.getNumPartitions() < 5
        return self.pick(None if few else 4, 1, 2, 3, 5)

    def shuffled(self, rdd):
        self.typed &= self.ordered
        self.ordered, self.placed = False, True
        return rdd

    def hashable(self):
        return self.rdd.mapValues(lambda value: TUPLES[code(value) % 3])

    def step_map(self):
        keys = self.keys
        return self.rdd.map(lambda pair: (keys[code(pair) % len(keys)], pair))

    def step_map_values(self):
        return self.rdd.mapValues(self.pick(lambda v: {"v": v}, lambda v: Pair(v, None), lambda v: Row(v=v), code))

    def step_filter(self):
        return self.rdd.filter(lambda pair: code(pair) % 3)

    def step_flat_map(self):
        return self.rdd.flatMap(lambda pair: [pair] * (code(pair) % 3), preservesPartitioning=self.pick(True, False))

    def step_flat_map_values(self):
        return self.rdd.flatMapValues(lambda value: (each for each in (value, None)[: code(value) % 3]))

    def step_with_index(self):
        if self.placed:
            return self.rdd.mapPartitionsWithIndex(lambda index, pairs: ((k, (index, v)) for k, v in pairs))

    def step_number(self):
        if self.ordered:
            numbered = self.rdd.zipWithUniqueId() if self.placed and self.pick(0, 1) else self.rdd.zipWithIndex()
            return numbered.map(lambda pair: (pair[0][0], (pair[0][1], pair[1])))

    def step_sample(self):
        if self.ordered and self.placed:
            return self.rdd.sample(self.pick(True, False), 0.7, self.random.randrange(99))

    def step_union(self):
        return self.rdd + self.pick(self.rdd.filter(lambda pair: code(pair) % 2), self.source(VALUES))

    def step_cartesian(self):
        self.ordered = False
        return self.rdd.cartesian(self.sc.parallelize([None, 2], 1)).map(lambda pair: (pair[0][0], pair))

    def step_coalesce(self):
        if self.cached:  # Spark then groups partitions by where they are
            self.ordered = self.placed = False
        return self.rdd.coalesce(self.pick(1, 2))

    def step_persist(self):
        self.cached = True
        return self.rdd.filter(bool).persist(self.pick(StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY))

    def step_repartition(self):
        self.ordered = self.placed = False
        return self.rdd.repartition(self.pick(1, 3))

    def step_partition_by(self):
        return self.shuffled(self.rdd.partitionBy(self.parts(), *self.pick([], [code], [lambda key: -code(key)])))

    def step_reduce_by_key(self):
        make, merge = self.pick(
            (code, operator.add),
            (lambda v: code(v) << 30, lambda a, b: a + b),
            (lambda v: code(v) % 99, operator.mul),
            (lambda v: (code(v) % 9, code(v) % 9 / 4, True)[code(v) % 3], lambda a, b: a + b),
            (lambda v: Decimal(code(v)) / 8, operator.add),
            (show, max),
            (lambda v: {code(v) % 5}, operator.or_),
            (lambda v: [v], lambda a, b: bag(a + b)),
        )
        return self.shuffled(self.rdd.mapValues(make).reduceByKey(merge, self.parts()))

    def step_fold_by_key(self):
        return self.shuffled(self.rdd.mapValues(code).foldByKey(0, operator.xor, self.parts()))

    def step_aggregate_by_key(self):
        grown = self.rdd.aggregateByKey([], lambda a, v: a.append(v) or a, operator.iadd, self.parts())
        return self.shuffled(grown.mapValues(bag))

    def step_combine_by_key(self):
        steps = lambda v: (code(v), 1), lambda a, v: (a[0] + code(v), a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1])
        return self.shuffled(self.rdd.combineByKey(*steps, self.parts()))

    def step_group_by_key(self):
        return self.shuffled(self.rdd.groupByKey(self.parts()).mapValues(bag))

    def step_group_by(self):
        keys = self.keys
        return self.shuffled(self.rdd.groupBy(lambda pair: keys[code(pair) % len(keys)], self.parts()).mapValues(bag))

    def step_cogroup(self):
        groups = self.rdd.cogroup(self.source(VALUES), self.parts())
        return self.shuffled(groups.mapValues(lambda sides: tuple(map(bag, sides))))

    def step_join(self):
        join = getattr(self.rdd, self.pick("join", "leftOuterJoin", "rightOuterJoin", "fullOuterJoin"))
        other = self.source(VALUES).filter(lambda pair: code(pair) % 4 == 0)
        return self.shuffled(join(other.partitionBy(2) if self.pick(0, 0, 1) else other, self.parts()))

    def step_distinct(self):
        return self.shuffled(self.hashable().distinct(self.parts()))

    def step_intersection(self):
        if self.placed and self.rdd.getNumPartitions() < 5:
            return self.shuffled(self.hashable().intersection(self.source(TUPLES)))

    def step_subtract(self):
        return self.shuffled(self.hashable().subtract(self.source(TUPLES), self.parts()))

    def step_subtract_by_key(self):
        other = self.source(VALUES).filter(lambda pair: code(pair[0]) % 2)
        return self.shuffled(self.rdd.subtractByKey(other, self.parts()))

    def step_sort(self):
        ascending, parts = self.pick(True, False), self.parts()
        sortable = self.pick(*SORTABLE)
        if not self.ordered:  # ties would show it
            self.typed = False
            rdd = self.rdd.sortBy(lambda pair: (sortable[code(pair) % len(sortable)], show(pair)), ascending, parts)
        elif self.keys in SORTABLE:
            rdd = self.rdd.sortByKey(ascending, parts)
        else:
            rdd = self.rdd.sortBy(lambda pair: sortable[code(pair) % len(sortable)], ascending, parts)
        self.ordered, self.placed = True, False
        return rdd

    def step_sort_within_partitions(self):
        if self.ordered:
            parts, self.placed = self.parts(), True
            return self.rdd.repartitionAndSortWithinPartitions(parts, ascending=self.pick(True, False), keyfunc=show)

    def action(self):
        rdd, key = self.rdd, self.random.choice(self.keys)
        numbers = rdd.map(code)
        self.log.append("action")
        return self.pick(
            rdd.count,
            lambda: bag(rdd.countByKey().items()),
            lambda: bag(rdd.keys().countByValue().items()),
            lambda: bag(rdd.lookup(key)),
            lambda: bag(rdd.mapValues(code).reduceByKeyLocally(operator.add).items()),
            lambda: rdd.top(3, key=show),
            lambda: rdd.takeOrdered(3, key=show),
            lambda: rdd.take(5) if self.ordered else len(rdd.take(5)),
            lambda: numbers.treeAggregate(0, operator.add, operator.add),
            lambda: numbers.histogram([0, 2**30, 2**31, 2**32]),
        )()

    def answer(self):
        steps = [name for name in dir(self) if name.startswith("step_")]
        for _ in range(self.random.randint(1, 4)):
            self.log.append(self.random.choice([*steps, "step_join", "step_sort", "step_reduce_by_key"]))
            self.rdd = getattr(self, self.log[-1])() or self.rdd
        partitions = self.rdd.glom().collect() if self.placed else [self.rdd.collect()]
        shown = [[show(record, self.typed) for record in partition] for partition in partitions]
        partitions = shown if self.ordered else [sorted(partition) for partition in shown]
        return {"partitions": partitions, "action": show(self.action()), "steps": self.log}


if __name__ == "__main__":
    first, count = int(sys.argv[2]), int(sys.argv[3])
    with SparkContext(sys.argv[1], "pipelines") as sc, ThreadPoolExecutor(4) as pool:
        for answer in pool.map(lambda seed: Pipeline(sc, seed).answer(), range(first, first + count)):
            print(json.dumps(answer), flush=True)
