"""The actions of RDD that bring records to the driver, or only visit them."""

from __future__ import annotations

import functools
import itertools
import operator
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from vonk import _engine

if TYPE_CHECKING:
    from vonk.rdd import RDD

T = TypeVar("T")
K = TypeVar("K")
V = TypeVar("V")

_RANKED_AT_ONCE = 128


def collect(self: RDD[T]) -> list[T]:
    """All records, partition by partition."""
    return self._collect()


def collectAsMap(self: RDD[tuple[K, V]]) -> dict[K, V]:
    """All pairs as a dict. The last value of a key wins."""
    return dict(self.collect())


def collectWithJobGroup(self: RDD[T], groupId: str, description: str, interruptOnCancel: bool = False) -> list[T]:
    """`setJobGroup`, then `collect`."""
    warnings.warn("use setJobGroup and collect in place of collectWithJobGroup", FutureWarning, stacklevel=2)
    self.ctx.setJobGroup(groupId, description, interruptOnCancel)
    return self.collect()


def toLocalIterator(self: RDD[T], prefetchPartitions: bool = False) -> Iterator[T]:
    """All records, fetched by one job for each partition when the iterator reaches it."""
    partitions = range(self._node().partitions)
    return (record for partition in partitions for record in self._collect([partition]))


def count(self: RDD[T]) -> int:
    """How many records there are."""
    return self._run(_engine.Node.count)  # type: ignore[no-any-return]


def take(self: RDD[T], num: int) -> list[T]:
    """The first `num` records. It tries one partition, then up to four times as many as it has seen."""
    taken: list[T] = []
    seen, total = 0, self.getNumPartitions()
    while len(taken) < num and seen < total:
        likely = int(1.5 * num * seen / len(taken)) - seen if taken else 4 * seen
        end = min(total, seen + max(1, min(likely, 4 * seen)))
        taken += self._collect(range(seen, end), min(num - len(taken), sys.maxsize))
        seen = end
    return taken[:num]


def first(self: RDD[T]) -> T:
    """The first record. An empty RDD is a ValueError."""
    for record in self.take(1):
        return record
    raise ValueError("RDD is empty")


def isEmpty(self: RDD[T]) -> bool:
    """Whether it has no record."""
    return not self.take(1)


def _extremes(num: int, key: Callable[[T], Any] | None, largest: bool, records: Iterable[T]) -> list[T]:
    """NaN compares with nothing, so those records are set aside and put where a sort would put them."""
    best: list[tuple[Any, T]] = []
    nans: list[T] = []
    bar: Iterable[Any] = ()  # once `num` are known, the rank to beat
    rest = iter(records)
    while some := list(itertools.islice(rest, _RANKED_AT_ONCE)):
        ranks = list(map(key, some)) if key else some
        if any(issubclass(kind, float) for kind in set(map(type, ranks))) and _engine.holds_nan(tuple(ranks)):
            known = [not isinstance(rank, float) or rank == rank for rank in ranks]
            nans += itertools.islice(itertools.compress(some, map(operator.not_, known)), num - len(nans))
            some, ranks = list(itertools.compress(some, known)), list(itertools.compress(ranks, known))
        ranked = zip(ranks, some, strict=True)
        if bar:
            best += itertools.compress(ranked, map(operator.lt, *((bar, ranks) if largest else (ranks, bar))))
        else:
            best += ranked
        if len(best) >= 2 * num:
            best = sorted(best, key=operator.itemgetter(0), reverse=largest)[:num]
            bar = itertools.repeat(best[-1][0])
    chosen = [record for _, record in sorted(best, key=operator.itemgetter(0), reverse=largest)]
    return (nans + chosen if largest else chosen + nans)[:num]


def _take_extremes(rdd: RDD[T], num: int, key: Callable[[T], Any] | None, largest: bool) -> list[T]:
    choose = functools.partial(_extremes, min(num, sys.maxsize), key, largest)
    return choose(rdd.mapPartitions(choose).collect()) if num > 0 else []


def top(self: RDD[T], num: int, key: Callable[[T], Any] | None = None) -> list[T]:
    """The `num` largest records, largest first."""
    return _take_extremes(self, num, key, True)


def takeOrdered(self: RDD[T], num: int, key: Callable[[T], Any] | None = None) -> list[T]:
    """The `num` smallest records, smallest first."""
    if num < 0:
        raise ValueError(f"takeOrdered cannot give {num} records")
    return _take_extremes(self, num, key, False)


def _same_key(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same_key, a, b))
    return bool(a == b or (isinstance(a, float) and isinstance(b, float) and a != a and b != b))


def _values_of(key: Any, pairs: Iterator[Any]) -> Iterator[Any]:
    if _engine.holds_nan(key):
        return (pair[1] for pair in pairs if _same_key(pair[0], key))
    return (pair[1] for pair in pairs if pair[0] == key)


def _hashes_alike_everywhere(key: Any) -> bool:
    """Workers run with PYTHONHASHSEED=0. A driver that does not cannot tell where they put text."""
    if isinstance(key, tuple):
        return all(map(_hashes_alike_everywhere, key))
    return not sys.flags.hash_randomization or key is None or isinstance(key, int | float)


def lookup(self: RDD[tuple[K, V]], key: K) -> list[V]:
    """The values of one key. With a partitioner only its partition is computed."""
    found = self.mapPartitions(functools.partial(_values_of, key))
    if self.partitioner and _hashes_alike_everywhere(key):
        return found._collect([self.partitioner(key)])
    return found.collect()


def foreach(self: RDD[T], f: Callable[[T], object]) -> None:
    """Calls `f` on each record, in the tasks."""
    self._then(_engine.FOREACH, f).count()


def _visit(f: Callable[[Iterator[T]], object], records: Iterator[T]) -> tuple[()]:
    result = f(records)
    if isinstance(result, Iterator):  # a generator does its work only when it is read
        for _ in result:
            pass
    return ()


def foreachPartition(self: RDD[T], f: Callable[[Iterator[T]], object]) -> None:
    """Calls `f` on an iterator over each partition, in the tasks."""
    self.mapPartitions(functools.partial(_visit, f)).count()
