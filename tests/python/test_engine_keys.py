"""Keys meet, land and sort as plain Python says that they should."""

import collections
import dataclasses
import datetime
import decimal
import functools
import operator
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import engine_values as values
import pytest
from engine_values import shown
from vonk import SparkContext
from vonk._engine import portable_hash
from vonk.errors import JobError

NAN = float("nan")
NONE_HASH = 0xFCA86420  # from Python 3.12 on; before, `hash(None)` is an address


def reference_hash(key: Any) -> int:
    if key is None:
        return 0
    if isinstance(key, range):  # CPython hashes these three, with None for those that do not matter
        return hash((len(key), key.start if key else NONE_HASH, key.step if len(key) > 1 else NONE_HASH))
    if not isinstance(key, tuple):
        return portable_hash(key) if callable(key) else hash(key)
    total = functools.reduce(lambda h, item: (h ^ reference_hash(item)) * 1000003 & sys.maxsize, key, 0x345678)
    return total ^ len(key)


def test_portable_hash_is_the_reference() -> None:
    rng = random.Random(1)
    for key in (values.key(rng) for _ in range(3000)):
        assert portable_hash(key) == reference_hash(key), key


def test_encoded_keys_land_where_their_objects_hash(sc: SparkContext) -> None:
    rng = random.Random(2)
    placed = sc.parallelize([(values.key(rng), None) for _ in range(3000)], 2).partitionBy(7).keys()
    strays = placed.mapPartitionsWithIndex(lambda i, keys: [k for k in keys if portable_hash(k) % 7 != i])
    assert (placed.count(), strays.collect()) == (3000, [])


@pytest.mark.parametrize("seed", range(3))
def test_equal_keys_meet_and_the_first_is_kept(sc: SparkContext, seed: int) -> None:
    rng = random.Random(seed)
    # Plain keys first, so that a table has many before one comes that needs Python's rules.
    keys = [rng.randint(-2, 900) for _ in range(2500)] + [values.key(rng) for _ in range(3000)]
    groups = collections.defaultdict(list)
    for i, key in enumerate(keys):
        groups[key].append(i)
    pairs = sc.parallelize([(key, i) for i, key in enumerate(keys)], 3)

    def same(got: Any, expected: Any) -> None:
        assert sorted(map(shown, got.collect())) == sorted(map(shown, expected))

    same(pairs.groupByKey(2).mapValues(list), groups.items())
    same(pairs.mapValues(lambda i: [i]).reduceByKey(operator.add, 4), groups.items())
    same(pairs.reduceByKey(operator.add), ((key, sum(found)) for key, found in groups.items()))
    same(pairs.keys().distinct(), groups)
    same(pairs.join(sc.parallelize(list(groups.items()), 2)).values(), ((i, groups[k]) for i, k in enumerate(keys)))


def test_all_nans_are_one_key_that_sorts_last(sc: SparkContext) -> None:
    keys = [NAN, 1, -NAN, (NAN, 1), (-NAN, 1.0), decimal.Decimal(2), float("inf"), NAN]
    counts = sc.parallelize(keys, 2).map(lambda k: (k, 1)).reduceByKey(operator.add).values().collect()
    assert sorted(counts) == [1, 1, 1, 2, 3]
    for numbers in [NAN, 3, float("inf"), -1.5], [NAN, decimal.Decimal(3), 2**70, -1.5]:
        assert shown(sc.parallelize(numbers, 2).sortBy(lambda x: x).collect()) == shown([*sorted(numbers[1:]), NAN])


def number(rng: random.Random) -> Any:
    return rng.choice([values.integer(rng), values.real(rng), rng.random() < 0.5])


def small_number(rng: random.Random) -> Any:
    return rng.choice([x for x in [number(rng), 0] if isinstance(x, float) or -(2**63) <= x < 2**63])


ORDERED: dict[str, Callable[[random.Random], Any]] = {
    "numbers": number,
    "numbers of 64 bits": small_number,
    "text": values.text,
    "bytes": lambda rng: values.text(rng).encode(errors="surrogatepass"),
    "dates": lambda rng: values.moment(rng).date(),
    "moments": lambda rng: (values.moment(rng), datetime.date(2000, 1, rng.randint(1, 2))),
    "pairs": lambda rng: rng.choice([tuple, values.Point._make])([values.text(rng), (None, small_number(rng))]),
    "lists": lambda rng: [small_number(rng) for _ in range(rng.randint(0, 3))],
    "instances": lambda rng: (values.Place(rng.randint(0, 9), values.text(rng)), rng.randint(0, 1)),
    "decimals": lambda rng: decimal.Decimal(rng.randint(-99, 99)).scaleb(rng.randint(-2, 2)),
    "a rare stranger": lambda rng: decimal.Decimal("0.5") if rng.random() < 0.001 else rng.randint(-500, 500),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_sorting_is_pythons(sc: SparkContext, kind: str) -> None:
    rng = random.Random(kind)
    data = [(ORDERED[kind](rng), i) for i in range(5000)]
    pairs = sc.parallelize(data, 3)
    for ascending in True, False:
        expected = sorted(data, key=operator.itemgetter(0), reverse=not ascending)
        assert shown(pairs.sortByKey(ascending).collect()) == shown(expected)
    assert shown(pairs.sortBy(lambda pair: pair, numPartitions=2).collect()) == shown(sorted(data))


def test_the_passes_before_a_sort_or_an_index_spare_the_functions(sc: SparkContext, tmp_path: Path) -> None:
    calls = tmp_path / "calls"

    def noted(n: int) -> int:
        if n % 100 == 0:
            with calls.open("a") as file:
                file.write(".")
        return n

    ordered = sc.range(200_000, numSlices=2).map(noted).filter(lambda n: n % 3).sortBy(operator.neg, True, 8)
    parts = ordered.glom().collect()
    assert [n for part in parts for n in part] == [n for n in reversed(range(200_000)) if n % 3]
    assert max(map(len, parts)) < 1.3 * min(map(len, parts))
    assert 2000 < calls.stat().st_size < 3000
    calls.unlink()
    assert sc.range(5000, numSlices=4).map(noted).zipWithIndex().collect() == [(n, n) for n in range(5000)]
    assert calls.stat().st_size == 50


def test_keys_that_were_hashed_can_be_sorted_and_become_values(sc: SparkContext) -> None:
    data = [(values.Place("x", n * 7 % 50), n) for n in range(200)] + [(values.Place("é" * 40, 1), 0)]
    placed = sc.parallelize(data, 3).partitionBy(1).cache()
    assert placed.sortByKey(numPartitions=2).collect() == sorted(data)
    assert placed.zipWithIndex().distinct().sortByKey().keys().collect() == sorted(data)
    unhashable = sc.parallelize([([n % 5], n) for n in range(20)], 2)
    by_hand = unhashable.repartitionAndSortWithinPartitions(2, lambda key: key[0] // 3)
    assert by_hand.collect() == sorted(unhashable.collect())


@pytest.mark.parametrize("count", [1, 5, 200, 5000])
def test_top_and_take_ordered_are_the_ends_of_a_stable_sort(sc: SparkContext, count: int) -> None:
    rng = random.Random(count)
    data = [(NAN if rng.random() < 0.002 else rng.randint(0, 300) / 2, i) for i in range(3000)]
    pairs, first = sc.parallelize(data, 3), operator.itemgetter(0)
    for got, reverse in (pairs.takeOrdered(count, first), False), (pairs.top(count, first), True):
        expected = sorted(data, key=lambda pair: pair[0] if pair[0] >= 0 else 999, reverse=reverse)
        assert shown(got) == shown(expected[:count])


def test_actions_that_give_a_dict_merge_equal_keys(sc: SparkContext) -> None:
    rng = random.Random(4)
    keys = [values.key(rng) for _ in range(2000)]
    pairs = sc.parallelize([(key, 1) for key in [*keys, NAN, (1, (NAN,)), (1, (-NAN,)), -NAN]], 3)
    for counts in pairs.countByKey(), pairs.reduceByKeyLocally(operator.add):
        assert shown(list(counts.items())) == shown([*collections.Counter(keys).items(), (NAN, 2), ((1, (NAN,)), 2)])


def test_keys_that_cannot_be_compared_are_named(sc: SparkContext) -> None:
    class Bare:
        pass

    with pytest.raises(JobError, match=r"Bare cannot be keys"):
        sc.parallelize([((1, Bare()), 1)]).groupByKey().count()
    with pytest.raises(JobError, match=r"'<' not supported.*Bare"):
        sc.parallelize([Bare(), Bare()]).sortBy(lambda x: x).count()
    with pytest.raises(JobError, match=r"'<' not supported"):
        sc.parallelize([*range(3000), *map(str, range(3000))], 2).sortBy(lambda x: x).count()


REDUCERS = [operator.add, operator.mul, min, max, lambda a, b: a + b, lambda a, b: b + a, lambda a, b: a * b]


@pytest.mark.parametrize("reducer", [*REDUCERS, operator.and_, lambda a, b: a | b, lambda a, b: a - b])
def test_recognised_reducers_give_pythons_answers(sc: SparkContext, reducer: Callable[[Any, Any], Any]) -> None:
    rng = random.Random(5)
    kinds: list[Callable[[random.Random], Any]] = [values.integer, lambda rng: rng.choice([True, 1, 3])]
    if reducer in REDUCERS:
        kinds += [lambda rng: rng.choice([0.1, -0.0, 0.0, NAN]), lambda rng: rng.choice([1, 1.0, 2, 0.5])]
    groups = {key: [kind(rng) for _ in range(rng.randint(1, 5))] for key, kind in enumerate(kinds * 100)}
    pairs = sc.parallelize([(key, x) for key, found in groups.items() for x in found], 1)
    expected = [(key, functools.reduce(reducer, found)) for key, found in groups.items()]
    assert shown(sorted(pairs.reduceByKey(reducer).collect())) == shown(expected)


def test_a_none_within_a_key_hashes_as_in_every_other_process() -> None:
    @dataclasses.dataclass(frozen=True)
    class Place:
        town: Any

    table = {None: 1, frozenset([None]): 2}
    assert portable_hash(Place(None)) == hash((NONE_HASH,))
    assert portable_hash(frozenset([None, (None, 1)])) == hash(frozenset([NONE_HASH, (NONE_HASH, 1)]))
    assert portable_hash(Place(frozenset([None]))) == hash((frozenset([NONE_HASH]),))
    assert (table[None], table[frozenset([None])]) == (1, 2)


def test_keys_that_remember_a_hash_with_none_in_it_meet(sc: SparkContext) -> None:
    class Lazy:
        remembered = 0

        def __eq__(self, other: object) -> bool:
            return True

        def __hash__(self) -> int:
            self.remembered = self.remembered or hash((1, None))
            return self.remembered

    pairs = sc.range(100, numSlices=4).map(lambda n: (next(iter({Lazy()})) if n % 2 else Lazy(), n))
    assert pairs.groupByKey(7).count() == 1


def test_nan_sorts_last_in_keys_that_are_pickled_whole(sc: SparkContext) -> None:
    numbers = [NAN if n % 5 == 0 else n * 37 % 101 for n in range(400)]
    ordered = sc.parallelize(numbers, 3).sortBy(lambda number: (number, 1j, 1j))
    assert shown(ordered.collect()) == shown(sorted(n for n in numbers if n == n) + [NAN] * 80)
