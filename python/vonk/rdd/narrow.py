"""The methods of RDD that need no shuffle."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from vonk import _engine
from vonk.rdd.partitioner import positive

if TYPE_CHECKING:
    from vonk.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K")
V = TypeVar("V")


class _DefaultFalse(int):
    """Spark's default for `checkCode`, which can yet be told from a False that the caller wrote."""

    def __repr__(self) -> str:
        return "False"


_NOT_GIVEN: Any = _DefaultFalse()


def map(self: RDD[T], f: Callable[[T], U], preservesPartitioning: bool = False) -> RDD[U]:
    """`f(x)` for each record."""
    return self._then(_engine.MAP, f, preservesPartitioning)


def flatMap(self: RDD[T], f: Callable[[T], Iterable[U]], preservesPartitioning: bool = False) -> RDD[U]:
    """The items of `f(x)` for each record."""
    return self._then(_engine.FLAT_MAP, f, preservesPartitioning)


def filter(self: RDD[T], f: Callable[[T], Any]) -> RDD[T]:
    """The records for which `f` is true."""
    return self._then(_engine.FILTER, f, True)


def mapPartitions(self: RDD[T], f: Callable[[Iterator[T]], Iterable[U]], preservesPartitioning: bool = False) -> RDD[U]:
    """The items of `f(records)` for each partition."""
    return self._then(_engine.PARTITIONS, f, preservesPartitioning)


def mapPartitionsWithIndex(
    self: RDD[T], f: Callable[[int, Iterator[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """The items of `f(index, records)` for each partition."""
    return self._then(_engine.PARTITIONS_WITH_INDEX, f, preservesPartitioning)


def mapPartitionsWithSplit(
    self: RDD[T], f: Callable[[int, Iterator[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """An old name of `mapPartitionsWithIndex`."""
    warnings.warn("mapPartitionsWithSplit is an old name of mapPartitionsWithIndex", FutureWarning, stacklevel=2)
    return self.mapPartitionsWithIndex(f, preservesPartitioning)


def _as_one_list(records: Iterator[T]) -> list[list[T]]:
    return [list(records)]


def glom(self: RDD[T]) -> RDD[list[T]]:
    """Each partition as one list."""
    return self.mapPartitions(_as_one_list)


def keyBy(self: RDD[T], f: Callable[[T], K]) -> RDD[tuple[K, T]]:
    """`(f(x), x)` for each record."""
    return self._then(_engine.KEY_BY, f)


def keys(self: RDD[tuple[K, V]]) -> RDD[K]:
    """The first item of each pair."""
    return self._then(_engine.KEYS, None)


def values(self: RDD[tuple[K, V]]) -> RDD[V]:
    """The second item of each pair."""
    return self._then(_engine.VALUES, None)


def mapValues(self: RDD[tuple[K, V]], f: Callable[[V], U]) -> RDD[tuple[K, U]]:
    """`(k, f(v))` for each pair. It keeps the partitioner."""
    return self._then(_engine.MAP_VALUES, f, True)


def flatMapValues(self: RDD[tuple[K, V]], f: Callable[[V], Iterable[U]]) -> RDD[tuple[K, U]]:
    """`(k, item)` for each item of `f(v)`. It keeps the partitioner."""
    return self._then(_engine.FLAT_MAP_VALUES, f, True)


def pipe(self: RDD[T], command: str, env: dict[str, str] | None = None, checkCode: bool = _NOT_GIVEN) -> RDD[str]:
    """Feeds each partition to a command as lines, and gives the lines that it prints. `env` is its whole environment.

    By default an exit status above 1 or a signal fails the task. With `checkCode=True` so does 1; with False, none.
    """
    from vonk.rdd.pipes import through_command

    check = None if checkCode is _NOT_GIVEN else checkCode
    return self.mapPartitions(functools.partial(through_command, command, env or {}, check))


def union(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
    """The records of both, duplicates included. With equal partitioners, matching partitions are joined."""
    return self.ctx.union([self, other])


def cartesian(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Every pair of a record from here and one from `other`."""
    return self._derive(lambda site, left, right: left.cartesian(site, right), other)


def coalesce(self: RDD[T], numPartitions: int, shuffle: bool = False) -> RDD[T]:
    """Joins neighbouring partitions until there are at most this many. With `shuffle` it is `repartition`."""
    count = positive(numPartitions)
    return self._derive(lambda site, node: (node.repartition if shuffle else node.coalesce)(site, count))


def zip(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Pairs records by position. Both RDDs need as many partitions, and as many records in each."""
    if self.getNumPartitions() != other.getNumPartitions():
        counts = f"{self.getNumPartitions()} and {other.getNumPartitions()}"
        raise ValueError(f"zip needs the same number of partitions on both sides, not {counts}")
    return self._derive(lambda site, left, right: left.zip(site, right), other)


def zipWithIndex(self: RDD[T]) -> RDD[tuple[T, int]]:
    """`(x, position)`, counting from 0 through all partitions."""
    return self._derive(lambda site, node: node.zip_with_index(site))


def _with_unique_ids(partitions: int, index: int, records: Iterator[T]) -> Iterator[tuple[T, int]]:
    return ((record, position * partitions + index) for position, record in enumerate(records))


def zipWithUniqueId(self: RDD[T]) -> RDD[tuple[T, int]]:
    """`(x, id)` without counting first: partition k of n gives the ids k, k + n, k + 2n and so on."""
    return self.mapPartitionsWithIndex(functools.partial(_with_unique_ids, self.getNumPartitions()))


class RDDBarrier(Generic[T]):
    """Makes a stage whose tasks all run at once and can meet through BarrierTaskContext."""

    def __init__(self, rdd: RDD[T]) -> None:
        self.rdd = rdd

    def mapPartitions(self, f: Callable[[Iterator[T]], Iterable[U]], preservesPartitioning: bool = False) -> RDD[U]:
        """`RDD.mapPartitions` in a barrier stage."""
        return self.rdd._then(_engine.PARTITIONS, f, preservesPartitioning, is_barrier=True)

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterator[T]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """`RDD.mapPartitionsWithIndex` in a barrier stage."""
        return self.rdd._then(_engine.PARTITIONS_WITH_INDEX, f, preservesPartitioning, is_barrier=True)


def barrier(self: RDD[T]) -> RDDBarrier[T]:
    """Starts a barrier stage. It needs a free slot for every partition at once."""
    return RDDBarrier(self)
