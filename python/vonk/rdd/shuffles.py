"""The methods of RDD that move records between partitions. `numPartitions=None` follows `shuffle_width`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from vonk import payloads
from vonk._engine import portable_hash
from vonk.rdd.partitioner import PartitionFunc, choose, shuffle_width

if TYPE_CHECKING:
    from vonk._engine import Node
    from vonk.rdd import RDD
    from vonk.resultiterable import ResultIterable

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K")
V = TypeVar("V")


def _by_key(
    inputs: Sequence[RDD[Any]],
    asked: int | None,
    function: PartitionFunc,
    build: Callable[..., Node],
    needs: Sequence[object] = (),
) -> RDD[Any]:
    """`build` takes the site, the engine's partitioner and the inputs' nodes."""
    first, *others = inputs
    partitioner = choose(asked, function, *inputs)
    if not partitioner.numPartitions:
        return first.ctx.emptyRDD()
    placement = partitioner._for_engine()
    needs = (*needs, *(partitioner._payload.needs if partitioner._payload else ()))
    shuffled = first._derive(lambda site, *nodes: build(site, placement, *nodes), *others, needs=needs)
    shuffled.partitioner = partitioner
    return shuffled


def _by_record(inputs: Sequence[RDD[Any]], asked: int | None, method: str) -> RDD[Any]:
    # Spark makes pairs of the records first, which drops any partitioner.
    count = shuffle_width(asked, *(rdd.map(_same) for rdd in inputs))
    if not count:
        return inputs[0].ctx.emptyRDD()
    return inputs[0]._derive(lambda site, node, *others: getattr(node, method)(site, count, *others), *inputs[1:])


def _combine(rdd: RDD[Any], functions: tuple[Any, ...], asked: int | None, function: PartitionFunc) -> RDD[Any]:
    payload = payloads.pack(functions)
    return _by_key([rdd], asked, function, lambda site, to, node: node.combine(site, to, payload.data), payload.needs)


def _same(x: T) -> T:
    return x


def partitionBy(
    self: RDD[tuple[K, V]], numPartitions: int | None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, V]]:
    """Moves each pair to partition `partitionFunc(key) % numPartitions`, unless it is known to be there."""
    if choose(numPartitions, partitionFunc, self) is self.partitioner:
        return self
    return _by_key([self], numPartitions, partitionFunc, lambda site, to, node: node.partition_by(site, to))


def repartition(self: RDD[T], numPartitions: int) -> RDD[T]:
    """Deals the records out evenly into this many partitions."""
    return self.coalesce(numPartitions, shuffle=True)


def reduceByKey(
    self: RDD[tuple[K, V]],
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, V]]:
    """One pair for each key, its values merged by an associative and commutative function."""
    return _combine(self, (None, func, func), numPartitions, partitionFunc)


def foldByKey(
    self: RDD[tuple[K, V]],
    zeroValue: V,
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, V]]:
    """Like `reduceByKey`, but in each partition a key starts from a copy of the zero."""
    return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)


def aggregateByKey(
    self: RDD[tuple[K, V]],
    zeroValue: U,
    seqFunc: Callable[[U, V], U],
    combFunc: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, U]]:
    """Folds each key's values into a copy of the zero with `seqFunc`, and merges such totals with `combFunc`."""
    return _combine(self, (None, seqFunc, combFunc, zeroValue), numPartitions, partitionFunc)


def combineByKey(
    self: RDD[tuple[K, V]],
    createCombiner: Callable[[V], U],
    mergeValue: Callable[[U, V], U],
    mergeCombiners: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, U]]:
    """Like `aggregateByKey`, but a total starts as `createCombiner(first value)`."""
    return _combine(self, (createCombiner, mergeValue, mergeCombiners), numPartitions, partitionFunc)


def groupByKey(
    self: RDD[tuple[K, V]], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, Iterable[V]]]:
    """Each key with a ResultIterable of its values."""
    return _by_key([self], numPartitions, partitionFunc, lambda site, to, node: node.group(site, to))


def groupBy(
    self: RDD[T], f: Callable[[T], K], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, Iterable[T]]]:
    """Each result of `f` with a ResultIterable of the records that gave it."""
    return self.keyBy(f).groupByKey(numPartitions, partitionFunc)


def _cogroup(inputs: Sequence[RDD[Any]], asked: int | None) -> RDD[Any]:
    return _by_key(inputs, asked, portable_hash, lambda site, to, node, *others: node.cogroup(site, to, others))


def cogroup(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[ResultIterable, ResultIterable]]]:
    """Each key of either RDD, with its values here and its values there."""
    return _cogroup([self, other], numPartitions)


def groupWith(
    self: RDD[tuple[K, Any]], other: RDD[tuple[K, Any]], *others: RDD[tuple[K, Any]]
) -> RDD[tuple[K, tuple[ResultIterable, ...]]]:
    """`cogroup` for up to 16 RDDs in all."""
    return _cogroup([self, other, *others], None)


def _join(left: RDD[Any], right: RDD[Any], asked: int | None, keeps_left: bool, keeps_right: bool) -> RDD[Any]:
    return _by_key(
        [left, right], asked, portable_hash, lambda site, to, a, b: a.join(site, to, b, keeps_left, keeps_right)
    )


def join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U]]]:
    """`(k, (v, w))` for every `(k, v)` here and `(k, w)` there."""
    return _join(self, other, numPartitions, False, False)


def leftOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U | None]]]:
    """`join`, and `(k, (v, None))` where `other` lacks the key."""
    return _join(self, other, numPartitions, True, False)


def rightOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U]]]:
    """`join`, and `(k, (None, w))` where this RDD lacks the key."""
    return _join(self, other, numPartitions, False, True)


def fullOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U | None]]]:
    """`join`, and the unmatched pairs of both sides with None for their partner."""
    return _join(self, other, numPartitions, True, True)


def subtractByKey(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, Any]], numPartitions: int | None = None
) -> RDD[tuple[K, V]]:
    """The pairs whose key `other` lacks."""
    return _by_key([self, other], numPartitions, portable_hash, lambda site, to, a, b: a.subtract_by_key(site, to, b))


def distinct(self: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """Each record once."""
    return _by_record([self], numPartitions, "distinct")


def intersection(self: RDD[T], other: RDD[T]) -> RDD[T]:
    """Each record that both RDDs have, once."""
    return _by_record([self, other], None, "intersection")


def subtract(self: RDD[T], other: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """The records that `other` lacks, duplicates included."""
    return _by_record([self, other], numPartitions, "subtract")


def _of_key(keyfunc: Callable[[Any], Any], pair: Any) -> Any:
    return keyfunc(pair[0])


def _sort(rdd: RDD[T], count: int | None, key: Callable[[T], Any] | None, ascending: bool) -> RDD[T]:
    if count == 0:
        return rdd
    if count == 1:  # as in Spark, this needs no shuffle
        rdd, count = rdd.coalesce(1), None
    data, needs, _ = (None, (), None) if key is None else payloads.pack(key)
    return rdd._derive(lambda site, node: node.sort(site, count, data, not ascending), needs=needs)


def _pair_order(keyfunc: Callable[[Any], Any]) -> Callable[[Any], Any] | None:
    return None if keyfunc is _same else functools.partial(_of_key, keyfunc)


def sortBy(
    self: RDD[T], keyfunc: Callable[[T], Any], ascending: bool = True, numPartitions: int | None = None
) -> RDD[T]:
    """Sorts by `keyfunc(x)`, across all partitions. The sort is stable, and NaN comes after every number."""
    return _sort(self, shuffle_width(numPartitions, self), keyfunc, ascending)


def sortByKey(
    self: RDD[tuple[K, V]],
    ascending: bool = True,
    numPartitions: int | None = None,
    keyfunc: Callable[[K], Any] = _same,
) -> RDD[tuple[K, V]]:
    """Sorts pairs by `keyfunc(key)`, as `sortBy` does."""
    return _sort(self, shuffle_width(numPartitions, self), _pair_order(keyfunc), ascending)


def repartitionAndSortWithinPartitions(
    self: RDD[tuple[K, V]],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
    ascending: bool = True,
    keyfunc: Callable[[K], Any] = _same,
) -> RDD[tuple[K, V]]:
    """`partitionBy`, after which each partition is sorted by `keyfunc(key)`."""
    placed = self.partitionBy(numPartitions, partitionFunc)
    ordered = _sort(placed, None, _pair_order(keyfunc), ascending)
    ordered.partitioner = placed.partitioner
    return ordered
