"""Budgets hold for Python jobs, and workers give back what they took."""

import gc
import itertools
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from vonk import SparkContext
from vonk.errors import JobError

Start = Callable[..., SparkContext]


def private_bytes() -> Callable[..., int]:
    """A function for tasks, which cannot import this module."""

    def measure(*_: object) -> int:
        with open("/proc/self/status") as status:
            return sum(int(line.split()[1]) << 10 for line in status if line.startswith(("RssAnon", "RssShmem")))

    return measure


def test_wide_operators_spill_under_a_small_budget(start: Start) -> None:
    sc = start({"vonk.memory": "8m"})
    count = 200_000
    pairs = sc.range(count, numSlices=3).map(lambda x: (f"key {x * 7919 % 50_000}", (x, "padding" * 8)))
    lists = pairs.aggregateByKey([], lambda found, v: [*found, v[0]], operator.add).values()
    assert (lists.count(), lists.map(sum).sum()) == (50_000, sum(range(count)))
    assert pairs.join(pairs).count() == 4 * count
    assert pairs.groupByKey().mapValues(len).values().distinct().collect() == [4]
    ordered = pairs.sortByKey().keys().cache()
    assert list(ordered.toLocalIterator()) == sorted(f"key {x % 50_000}" for x in range(count))


def test_many_small_collections_stay_within_the_budget(start: Start) -> None:
    sc, measure = start({"vonk.memory": "16m"}), private_bytes()
    before = measure()
    pieces = [sc.parallelize([(i, "x" * 100_000)], 1) for i in range(800)]
    assert measure() - before < 24 << 20  # all of them would be 80 MB
    del pieces[::2]
    assert sc.union(pieces).mapValues(len).collect() == [(i, 100_000) for i in range(1, 800, 2)]


def test_growing_accumulators_are_flushed(start: Start) -> None:
    sc, measure = start({"vonk.memory": "32m"}, "local[1]"), private_bytes()
    peak = sc.accumulator(0)

    def records(_: object) -> Iterator[tuple[int, int]]:
        before, most = measure(), 0
        for i in range(1_500_000):
            yield i % 20, i + 1000
            if i % 50_000 == 0:
                most = max(most, measure() - before)
        peak.add(most)

    def add(found: list[Any], x: int) -> list[Any]:
        found.append((x,))
        return found

    lists = sc.parallelize([0], 1).flatMap(records).aggregateByKey([], add, operator.iadd)
    assert lists.mapValues(len).values().collect() == [75_000] * 20
    assert peak.value < 48 << 20  # all of the lists would be 130 MB


def test_a_huge_group_is_iterated_without_all_its_objects(start: Start) -> None:
    sc, measure = start({"vonk.memory": "16m"}, "local[1]"), private_bytes()

    def walk(group: Any) -> tuple[int, int, int]:
        before = measure()
        growth = max(measure() - before for _ in itertools.islice(group, 0, None, 100_000))
        return len(group), sum(v[0] for v in group), growth

    grouped = sc.range(500_000, numSlices=2).map(lambda x: (0, [x, "text"])).groupByKey(1)
    [(size, total, growth)] = grouped.values().map(walk).collect()
    assert (size, total) == (500_000, sum(range(500_000)))
    assert growth < 8 << 20


def test_large_groups_outlive_their_batch(sc: SparkContext) -> None:
    grouped = sc.range(100_000, numSlices=2).groupBy(lambda x: x % 10, 1)
    sums = grouped.mapPartitions(lambda groups: [(k, sum(g), g.data[1]) for k, g in list(groups)])
    assert sorted(sums.collect()) == [(k, sum(range(k, 100_000, 10)), k + 10) for k in range(10)]


def test_cycles_that_a_task_leaves_are_collected(start: Start) -> None:
    sc, measure = start(master="local[1]"), private_bytes()

    def litter(i: int) -> int:
        cycle: list[Any] = [b"x" * 20_000]
        cycle.append(cycle)
        return measure() if i % 500 == 0 else 0

    assert sc.range(50_000, numSlices=1).map(litter).max() < 400 << 20  # of 1,000 MB in all


def test_tasks_leak_no_objects(start: Start) -> None:
    sc = start(master="local[1]")

    def blocks(_: object) -> int:
        gc.collect()
        return sys.getallocatedblocks()

    def work() -> tuple[int, int]:
        pairs = sc.range(2000, numSlices=1).map(lambda x: ((x % 500, frozenset([x % 2])), [x + 1000]))
        pairs.flatMapValues(lambda v: iter(v * 2)).filter(bool).mapValues(str).keyBy(str).values().keys().count()
        pairs.reduceByKey(operator.add, 2, hash).fullOuterJoin(pairs).sortBy(str).zipWithIndex().take(3)
        pairs.mapPartitions(lambda records: ([k, v] for k, v in records)).cogroup(pairs).mapValues(str).count()
        with pytest.raises(JobError):
            pairs.combineByKey(list, lambda a, b: a + b + [1 // (1999 - b[0])], operator.add).count()
        return sc.parallelize([0], 1).map(blocks).first(), blocks(0)

    before = [work() for _ in range(3)][-1]
    after = [work() for _ in range(8)][-1]
    assert after[0] - before[0] < 400
    assert after[1] - before[1] < 400
