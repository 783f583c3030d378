"""The actions of RDD that boil each partition down in its task, and merge the results on the driver in order."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from vonk._engine import merge_by_key, portable_hash

if TYPE_CHECKING:
    from vonk.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K")
V = TypeVar("V")


def _merge(f: Callable[[U, T], U], results: Iterable[T], total: U) -> U:
    try:
        return functools.reduce(f, results, total)
    except StopIteration as error:  # it would silently end a loop of the caller's
        raise RuntimeError("the function raised StopIteration") from error


def _reduced(f: Callable[[T, T], T], records: Iterator[T]) -> list[T]:
    return [functools.reduce(f, records, start) for start in itertools.islice(records, 1)]


def _folded(zero: U, f: Callable[[U, T], U], records: Iterator[T]) -> list[U]:
    return [functools.reduce(f, records, _copy(zero))]


def _copy(zero: T) -> T:
    import copy

    return copy.deepcopy(zero)


def merge_results(f: Callable[[T, T], T], results: list[T]) -> T:
    if not results:
        raise ValueError("Can not reduce() empty RDD")
    return _merge(f, results[1:], results[0])


def reduce(self: RDD[T], f: Callable[[T, T], T]) -> T:
    """Merges all records with an associative function. An empty RDD is a ValueError."""
    return merge_results(f, self.mapPartitions(functools.partial(_reduced, f)).collect())


def fold(self: RDD[T], zeroValue: T, op: Callable[[T, T], T]) -> T:
    """Like `reduce`, but each partition starts from a copy of the zero, and so does the merge of their results."""
    return self.aggregate(zeroValue, op, op)


def aggregate(self: RDD[T], zeroValue: U, seqOp: Callable[[U, T], U], combOp: Callable[[U, U], U]) -> U:
    """Like `fold`, with `seqOp` to add a record to a total and `combOp` to merge two totals."""
    totals = self.mapPartitions(functools.partial(_folded, zeroValue, seqOp)).collect()
    return _merge(combOp, totals, _copy(zeroValue))


def _keyed(width: int, index: int, totals: Iterator[T]) -> list[tuple[int, T]]:
    return [(index % width, total) for total in totals]


def _reduce_in_levels(totals: RDD[T], f: Callable[[T, T], T], depth: int) -> T:
    """Adds levels of shuffles for as long as one saves more merges on the driver than it costs."""
    width: float = totals.getNumPartitions()
    fan_in = max(2, math.ceil(width ** (1 / depth)))
    while width > fan_in + width / fan_in:
        width /= fan_in
        totals = (
            totals.mapPartitionsWithIndex(functools.partial(_keyed, int(width))).reduceByKey(f, int(width)).values()
        )
    return totals.reduce(f)


def _check_depth(depth: int) -> None:
    if depth < 1:
        raise ValueError(f"the depth must be at least 1, not {depth}")


def treeReduce(self: RDD[T], f: Callable[[T, T], T], depth: int = 2) -> T:
    """`reduce`, with results merged by tasks in a tree of about this depth."""
    _check_depth(depth)
    return _reduce_in_levels(self.mapPartitions(functools.partial(_reduced, f)), f, depth)


def treeAggregate(
    self: RDD[T], zeroValue: U, seqOp: Callable[[U, T], U], combOp: Callable[[U, U], U], depth: int = 2
) -> U:
    """`aggregate` in a tree of about this depth. The zero is used once for each partition, but not on the driver."""
    _check_depth(depth)
    if not self.getNumPartitions():
        return _copy(zeroValue)
    return _reduce_in_levels(self.mapPartitions(functools.partial(_folded, zeroValue, seqOp)), combOp, depth)


def _checked_items(totals: dict[K, V]) -> Iterable[tuple[K, V]]:
    """Refuses the keys that a shuffle would refuse."""
    deque(map(portable_hash, totals), maxlen=0)
    return totals.items()


def _reduced_by_key(f: Callable[[V, V], V], pairs: Iterator[tuple[K, V]]) -> Iterable[tuple[K, V]]:
    return _checked_items(merge_by_key(f, {}, pairs))


def _counted(records: Iterator[T]) -> Iterable[tuple[T, int]]:
    return _checked_items(Counter(records))


def reduceByKeyLocally(self: RDD[tuple[K, V]], func: Callable[[V, V], V]) -> dict[K, V]:
    """`reduceByKey` into a dict on the driver, without a shuffle."""
    pairs = self.mapPartitions(functools.partial(_reduced_by_key, func)).collect()
    return _merge(functools.partial(merge_by_key, func), [pairs], {})


def countByValue(self: RDD[T]) -> dict[T, int]:
    """How often each record occurs, as a defaultdict that gives 0 for any other."""
    return merge_by_key(operator.add, defaultdict(int), self.mapPartitions(_counted).collect())


def countByKey(self: RDD[tuple[K, V]]) -> dict[K, int]:
    """How many pairs each key has, as a defaultdict that gives 0 for any other."""
    return self.keys().countByValue()
