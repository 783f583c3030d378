"""The methods of RDD that pick records at random. With a seed they draw the numbers that Spark draws."""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from random import Random

    from vonk.rdd import RDD

T = TypeVar("T")
K = TypeVar("K")
V = TypeVar("V")


def _generator(seed: int, index: int) -> Random:
    import random

    generator = random.Random(seed ^ index)
    for _ in range(10):  # Spark discards as many
        generator.randint(0, 1)
    return generator


def _counter(generator: Random, share: float) -> Callable[[], int]:
    """A function that draws how many arrivals there are in one unit of time, `share` on average."""
    draw, floor = generator.random, math.exp(-share)

    def by_product() -> int:  # which is faster, but underflows for large means
        arrivals, product = 0, draw()
        while product > floor:
            arrivals += 1
            product *= draw()
        return arrivals

    def by_clock() -> int:
        arrivals, clock = 0, generator.expovariate(share)
        while clock < 1:
            arrivals, clock = arrivals + 1, clock + generator.expovariate(share)
        return arrivals

    return by_product if share < 20 else by_clock


def _in_band(low: float, high: float, seed: int, index: int, records: Iterator[T]) -> Iterator[T]:
    draw = _generator(seed, index).random
    return (record for record in records if low <= draw() < high)


def _repeated(share: float, seed: int, index: int, records: Iterator[T]) -> Iterator[T]:
    count = _counter(_generator(seed, index), share)
    return (copy for record in records for copy in (record,) * count())


def _by_key(replace: bool, shares: Mapping[Any, float], seed: int, index: int, pairs: Iterator[Any]) -> Iterator[Any]:
    generator = _generator(seed, index)
    if not replace:
        draw = generator.random
        return ((key, value) for key, value in pairs if draw() < shares[key])
    counter = functools.lru_cache(1024)(functools.partial(_counter, generator))
    return (copy for key, value in pairs for copy in ((key, value),) * counter(shares[key])())


def _sampled(rdd: RDD[T], sampler: Callable[..., Iterator[T]], *arguments: Any) -> RDD[T]:
    return rdd.mapPartitionsWithIndex(functools.partial(sampler, *arguments), True)


def _or_any(seed: int | None, most: int = sys.maxsize) -> int:
    import random

    return random.randint(0, most) if seed is None else seed


def sample(self: RDD[T], withReplacement: bool, fraction: float, seed: int | None = None) -> RDD[T]:
    """Keeps each record with probability `fraction` or, with replacement, that many times on average."""
    if not fraction >= 0:
        raise ValueError(f"the fraction must not be negative, but is {fraction}")
    if withReplacement:
        return _sampled(self, _repeated, fraction, _or_any(seed))
    return _sampled(self, _in_band, 0.0, fraction, _or_any(seed))


def sampleByKey(
    self: RDD[tuple[K, V]], withReplacement: bool, fractions: Mapping[K, float], seed: int | None = None
) -> RDD[tuple[K, V]]:
    """`sample` with a fraction for each key."""
    if not all(fraction >= 0 for fraction in fractions.values()):
        raise AssertionError("no fraction may be negative")
    return _sampled(self, _by_key, withReplacement, fractions, _or_any(seed))


def randomSplit(self: RDD[T], weights: Sequence[float], seed: int | None = None) -> list[RDD[T]]:
    """An RDD for each weight. Every record is in exactly one, chosen in proportion to the weights."""
    total = sum(weights)
    if not (all(weight >= 0 for weight in weights) and total > 0):
        raise ValueError("the weights must not be negative, and their sum must be positive")
    edges = list(itertools.accumulate((weight / total for weight in weights), initial=0.0))
    shared_seed = _or_any(seed, 2**32 - 1)
    return [_sampled(self, _in_band, low, high, shared_seed) for low, high in itertools.pairwise(edges)]


def _ample_fraction(wanted: int, total: int, replace: bool) -> float:
    """A fraction whose sample is too small about once in 10,000 times."""
    share = wanted / total
    if replace:
        return share + (9 if wanted < 12 else 5) * math.sqrt(share / total)
    slack = -math.log(0.00005) / total
    return min(1.0, share + slack + math.sqrt(slack * slack + 2 * slack * share))


def takeSample(self: RDD[T], withReplacement: bool, num: int, seed: int | None = None) -> list[T]:
    """A list of `num` records in random order; without replacement, all of them if there are fewer."""
    import random

    if num < 0:
        raise ValueError("Sample size cannot be negative")
    if num > sys.maxsize // 2:
        raise ValueError(f"Sample size cannot be greater than {sys.maxsize // 2}")
    total = self.count() if num and self.getNumPartitions() else 0
    if not total:
        return []
    generator = random.Random(seed)
    if num >= total and not withReplacement:
        drawn = self.collect()
    else:
        fraction = _ample_fraction(num, total, withReplacement)
        while len(drawn := self.sample(withReplacement, fraction, seed).collect()) < num:
            seed = generator.randint(0, sys.maxsize)
    generator.shuffle(drawn)
    return drawn[:num]
