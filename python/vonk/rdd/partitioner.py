"""Which partition a key goes to."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from vonk import payloads
from vonk._engine import portable_hash

if TYPE_CHECKING:
    from vonk.rdd import RDD

PartitionFunc = Callable[[Any], int]


class Partitioner:
    """Sends a key to partition `partitionFunc(key) % numPartitions`."""

    def __init__(self, numPartitions: int, partitionFunc: PartitionFunc) -> None:
        self.numPartitions = numPartitions
        self.partitionFunc = partitionFunc
        self._payload: payloads.Payload | None = None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Partitioner)
            and self.numPartitions == other.numPartitions
            and self.partitionFunc == other.partitionFunc
        )

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def __reduce__(self) -> tuple[Any, ...]:
        return Partitioner, (self.numPartitions, self.partitionFunc)

    def _for_engine(self) -> tuple[int, bytes | None]:
        """The function is pickled once, since the engine tells partitioners apart by their bytes."""
        if self.partitionFunc is portable_hash:
            return self.numPartitions, None
        self._payload = self._payload or payloads.pack(self.partitionFunc)
        return self.numPartitions, self._payload.data


def positive(count: Any) -> int:
    """A count of partitions that the program gave."""
    number = operator.index(count)
    if number < 1:
        raise ValueError(f"the number of partitions must be positive, not {number}")
    return number


def shuffle_width(asked: int | None, first: RDD[Any], *others: RDD[Any]) -> int:
    """Spark's rule: what was asked for, else spark.default.parallelism, else as many as the inputs' union has."""
    if asked is not None:
        return positive(asked)
    if first.ctx._conf.contains("spark.default.parallelism"):
        return first.ctx.defaultParallelism
    count, shared = first.getNumPartitions(), first.partitioner
    for other in others:
        if shared is None or shared != other.partitioner:
            count, shared = count + other.getNumPartitions(), None
    return count


def choose(asked: int | None, function: PartitionFunc, *inputs: RDD[Any]) -> Partitioner:
    """An input's own partitioner if it is the one that is wanted."""
    wanted = Partitioner(shuffle_width(asked, *inputs), function)
    return next((rdd.partitioner for rdd in inputs if rdd.partitioner and rdd.partitioner == wanted), wanted)
