"""The actions of RDD that give statistics."""

from __future__ import annotations

import bisect
import builtins
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from vonk.rdd.reductions import merge_results
from vonk.statcounter import StatCounter

if TYPE_CHECKING:
    from vonk.rdd import RDD

T = TypeVar("T")


class BoundedFloat(float):
    """An estimate, with the interval from `low` to `high` that holds the truth with some `confidence`."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> BoundedFloat:
        estimate = super().__new__(cls, mean)
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundedFloat, (float(self), self.confidence, self.low, self.high)


def _summed(records: Iterator[Any]) -> list[Any]:
    return [builtins.sum(records)]


def sum(self: RDD[Any]) -> Any:
    """The total; 0 for an empty RDD."""
    return functools.reduce(operator.add, self.mapPartitions(_summed).collect(), 0)


def _picked(pick: Callable[..., T], records: Iterator[T]) -> list[T]:
    return [pick(itertools.chain([start], records)) for start in itertools.islice(records, 1)]


def _extreme(rdd: RDD[T], pick: Callable[..., T]) -> T:
    return merge_results(pick, rdd.mapPartitions(functools.partial(_picked, pick)).collect())


def min(self: RDD[T], key: Callable[[T], Any] | None = None) -> T:
    """The smallest record, or the first with the smallest `key(x)`. An empty RDD is a ValueError."""
    return _extreme(self, functools.partial(builtins.min, key=key))


def max(self: RDD[T], key: Callable[[T], Any] | None = None) -> T:
    """The largest record, or the first with the largest `key(x)`. An empty RDD is a ValueError."""
    return _extreme(self, functools.partial(builtins.max, key=key))


def _described(records: Iterator[Any]) -> list[StatCounter]:
    return [StatCounter(records)]


def stats(self: RDD[Any]) -> StatCounter:
    """Count, mean, spread and extremes, in one job."""
    return functools.reduce(StatCounter.mergeStats, self.mapPartitions(_described).collect(), StatCounter())


def mean(self: RDD[Any]) -> Any:
    """The average; NaN for an empty RDD."""
    return self.stats().mean()


def variance(self: RDD[Any]) -> Any:
    """The variance, dividing by N."""
    return self.stats().variance()


def stdev(self: RDD[Any]) -> Any:
    """The square root of `variance`."""
    return self.stats().stdev()


def sampleVariance(self: RDD[Any]) -> Any:
    """The variance, dividing by N - 1."""
    return self.stats().sampleVariance()


def sampleStdev(self: RDD[Any]) -> Any:
    """The square root of `sampleVariance`."""
    return self.stats().sampleStdev()


def _is_known(x: Any) -> bool:
    return x is not None and x == x


def _span(records: Iterator[Any]) -> list[Any]:
    """The smallest and the largest that are known."""
    ends: list[Any] = []
    known = filter(_is_known, records)
    while some := ends + list(itertools.islice(known, 4096)):
        if len(some) == len(ends):
            break
        ends = [builtins.min(some), builtins.max(some)]
    return ends


def _even_edges(rdd: RDD[Any], buckets: int) -> tuple[list[Any], Any]:
    """The edges, and the width of a bucket."""
    if buckets < 1:
        raise ValueError("a histogram needs at least one bucket")
    ends = _span(iter(rdd.mapPartitions(_span).collect()))
    if not ends:
        raise ValueError("cannot choose the buckets of an empty RDD")
    low, high = ends
    if low == high or buckets == 1:
        return ends, None
    try:
        width = (high - low) / buckets
    except TypeError:
        raise TypeError("cannot choose buckets for records that are not numbers") from None
    if math.isinf(width):
        raise ValueError("cannot choose buckets for infinite numbers")
    if int(width) * buckets == high - low:
        width = int(width)
    return [low + width * index for index in range(buckets)] + [high], width


def _given_width(edges: Sequence[Any]) -> Any:
    """Checks the edges, and returns the width of a bucket if all are equally wide."""
    if len(edges) < 2 or not all(map(_is_known, edges)) or not all(a < b for a, b in itertools.pairwise(edges)):
        raise ValueError("the buckets need two or more edges, sorted, without duplicates, None or NaN")
    try:
        widths = [b - a for a, b in itertools.pairwise(edges)]
        is_even = builtins.max(widths) - builtins.min(widths) < 1e-10
    except TypeError:
        return None
    return (edges[-1] - edges[0]) / len(widths) if is_even else None


def _bucketed(edges: Sequence[Any], width: Any, records: Iterator[Any]) -> list[list[int]]:
    low, high, counts = edges[0], edges[-1], [0] * len(edges)
    for x in records:
        if x is not None and low <= x <= high:
            # Dividing puts a value within rounding of an edge where Spark puts it.
            counts[int((x - low) / width) if width else bisect.bisect_right(edges, x) - 1] += 1
    return [[*counts[:-2], counts[-2] + counts[-1]]]


def histogram(self: RDD[Any], buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
    """The edges, and the count between each two. `buckets` gives the edges, or how many even buckets span the data.

    A bucket holds its lower edge, and the last one also its upper. None, NaN and values outside are not counted.
    """
    edges: Sequence[Any]
    if isinstance(buckets, int):
        edges, width = _even_edges(self, buckets)
    elif isinstance(buckets, list | tuple):
        edges, width = buckets, _given_width(buckets)
    else:
        raise TypeError(f"buckets must be an int, a list or a tuple, not {type(buckets).__name__}")
    rows = self.mapPartitions(functools.partial(_bucketed, edges, width)).collect()
    return edges, [builtins.sum(row[index] for row in rows) for index in range(len(edges) - 1)]


def _exactly(value: float) -> BoundedFloat:
    return BoundedFloat(value, 1.0, float(value), float(value))


def countApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> int:
    """The exact count, however long it takes."""
    return self.count()


def sumApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact sum, however long it takes."""
    return _exactly(self.sum())


def meanApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact mean, however long it takes."""
    return _exactly(self.mean())


def countApproxDistinct(self: RDD[Any], relativeSD: float = 0.05) -> int:
    """The exact number of different records."""
    if relativeSD < 0.000017:
        raise ValueError("relativeSD must be at least 0.000017")
    return self.distinct().count()
