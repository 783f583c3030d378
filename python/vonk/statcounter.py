"""StatCounter."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from vonk.errors import PySparkTypeError

_PLAIN = (int, float, bool)


def _extreme(a: Any, b: Any, larger: bool) -> Any:
    """The smaller or larger of two numbers, or of two arrays element by element. NaN wins, as in NumPy."""
    if getattr(a, "ndim", 0) or getattr(b, "ndim", 0):
        import numpy

        return numpy.maximum(a, b) if larger else numpy.minimum(a, b)
    if b != b or (b > a if larger else b < a):
        return float(b) if type(b) in _PLAIN else b
    return a


def _root(x: Any) -> Any:
    return x**0.5 if getattr(x, "ndim", 0) else math.sqrt(x)


class StatCounter:
    """Count, mean, spread and extremes of numbers or NumPy arrays, kept in one pass by Welford's method."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        self.m2: Any = 0.0  # the sum of squared distances from the mean
        self.minValue: Any = math.inf
        self.maxValue: Any = -math.inf
        if values is not None:
            self._add_all(values)

    def _add_all(self, values: Iterable[Any]) -> None:
        n, mean, squares, least, most = self.n, self.mu, self.m2, self.minValue, self.maxValue
        for x in values:
            n += 1
            step = x - mean
            mean = mean + step / n
            squares = squares + step * (x - mean)
            if type(step) is not float or not least <= x <= most:
                least, most = _extreme(least, x, False), _extreme(most, x, True)
        self.n, self.mu, self.m2, self.minValue, self.maxValue = n, mean, squares, least, most

    def merge(self, value: Any) -> StatCounter:
        """Adds one value, and returns this counter."""
        self._add_all((value,))
        return self

    def mergeStats(self, other: StatCounter) -> StatCounter:
        """Adds all that another counter has seen, and returns this one."""
        if not isinstance(other, StatCounter):
            raise PySparkTypeError(f"mergeStats takes a StatCounter, not {type(other).__name__}")
        if not self.n:
            vars(self).update(vars(other))
        elif other.n:
            n, gap = self.n + other.n, other.mu - self.mu
            # Moving the larger side's mean loses the fewest digits; sides of like size are averaged.
            if self.n > 10 * other.n:
                self.mu = self.mu + gap * other.n / n
            elif other.n > 10 * self.n:
                self.mu = other.mu - gap * self.n / n
            else:
                self.mu = (self.mu * self.n + other.mu * other.n) / n
            self.m2 = self.m2 + (other.m2 + gap * gap * self.n * other.n / n)
            self.minValue = _extreme(self.minValue, other.minValue, False)
            self.maxValue = _extreme(self.maxValue, other.maxValue, True)
            self.n = n
        return self

    def copy(self) -> StatCounter:
        """A counter that changes independently of this one."""
        return StatCounter().mergeStats(self)

    def count(self) -> int:
        """How many values were added."""
        return self.n

    def sum(self) -> Any:
        """Their total."""
        return self.n * self.mu

    def mean(self) -> Any:
        """Their average; NaN if there are none."""
        return self.mu if self.n else math.nan

    def min(self) -> Any:
        """The smallest; infinity if there are none."""
        return self.minValue

    def max(self) -> Any:
        """The largest; minus infinity if there are none."""
        return self.maxValue

    def variance(self) -> Any:
        """The variance, dividing by N."""
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> Any:
        """The variance, dividing by N - 1."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Any:
        """The square root of `variance`."""
        return _root(self.variance())

    def sampleStdev(self) -> Any:
        """The square root of `sampleVariance`."""
        return _root(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, Any]:
        """All figures by name. As in PySpark, the spread divides by N - 1 unless `sample` is true."""
        variance = self.variance() if sample else self.sampleVariance()
        basics = {"count": self.n, "mean": self.mean(), "sum": self.sum(), "min": self.min(), "max": self.max()}
        return {**basics, "stdev": _root(variance), "variance": variance}

    def __repr__(self) -> str:
        return f"(count: {self.n}, mean: {self.mean()}, stdev: {self.stdev()}, max: {self.max()}, min: {self.min()})"
