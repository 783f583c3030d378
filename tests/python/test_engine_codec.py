"""Values come back from the engine's encoding as they went in."""

import collections
import copy
import datetime
import decimal
import gc
import itertools
import random
import sys
import threading
import weakref
from collections.abc import Iterable
from typing import Any

import engine_values as values
import pytest
from engine_values import shown
from vonk import Row, SparkContext
from vonk._engine import EngineError, decode, encode


def copied(value: Any) -> Any:
    return decode(encode(value))


@pytest.mark.parametrize("seed", range(4))
def test_mixed_values_round_trip(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(300):
        value = values.value(rng)
        assert shown(copied(value)) == shown(value)


def test_values_survive_workers_shuffles_and_the_cache(sc: SparkContext) -> None:
    rng = random.Random(7)
    data = list(enumerate(values.value(rng) for _ in range(300)))
    moved = sc.parallelize(data, 3).map(lambda pair: pair).partitionBy(2).mapValues(lambda v: v).cache()
    for _ in range(2):
        assert shown(sorted(moved.collect(), key=lambda pair: pair[0])) == shown(data)


def test_a_pickled_record_keeps_the_classes_of_a_module_that_travels_by_value(sc: SparkContext) -> None:
    shared: list[int] = []
    records = sc.parallelize([values.Place(shared, shared)])
    assert records.map(lambda record, cls=values.Place: type(record) is cls).collect() == [True]  # type: ignore[misc]


def test_sharing_and_cycles_inside_a_record_are_kept() -> None:
    shared: list[Any] = []
    first, second = copied((shared, [shared]))
    assert second[0] is first
    many = [[i] for i in range(100)]
    back = copied(many + many)
    assert back[99] is back[199]
    shared.append(shared)
    back = copied(shared)
    assert back[0] is back


def test_a_part_stays_shared_through_tuples_and_pickled_parts() -> None:
    class Button:
        def __init__(self) -> None:
            self.on_click = self.press

        def press(self) -> None:
            pass

    for wrap in tuple, lambda items: values.Point(*items, 0):
        first, second = copied([wrap([[]])] * 2)
        assert first[0] is second[0]
    first, second = copied([frozenset([Button.__new__(Button)])] * 2)
    assert first == second
    for back in copied(Button()), copied((1, Button()))[1]:
        assert back.on_click.__self__ is back
    log: list[int] = []
    for order in 1, -1:
        items, add = copied((log, log.append)[::order])[::order]
        assert add.__self__ is items
    add, remove = copied((log.append, log.remove))
    assert add.__self__ is remove.__self__


def test_what_cannot_change_is_not_pickled_for_being_shared() -> None:
    noon = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.timezone.utc)
    for part in noon, values.Suit.RED, decimal.Decimal(1), frozenset("a"), 3**99, int:
        assert copied([part, part]) == [part, part]
        assert encode([part, part]).endswith(2 * encode(part))
    for mutable in bytearray(1), collections.Counter("a"), values.Place([], 1):
        first, second = copied([mutable, mutable])
        assert first is second


def test_deep_and_doubling_values_stay_small() -> None:
    deep: Any = ()
    doubling: Any = ()
    for _ in range(100):
        deep, doubling = [deep], (doubling, doubling)
    assert copied(deep) == deep
    assert len(encode(doubling)) < 2000


def test_instances_of_one_class_may_differ_in_attributes() -> None:
    class Bag:
        @property
        def hidden(self) -> int:
            return 0

    class Tagged(collections.namedtuple("Tagged", "a")):
        pass

    for names in [[], ["a"], ["a", "b"], ["b", "a"], ["hidden"], [1], *([f"n{i}"] for i in range(100)), ["a"]]:
        for instance in Bag(), Tagged(1), Row(x=1):
            vars(instance).update(dict.fromkeys(names, 5))
            back = copied(instance)
            assert type(back) is type(instance)
            if not isinstance(instance, Row):
                assert list(vars(back).items()) == list(vars(instance).items())


def test_instances_come_back_as_from_a_pickle() -> None:
    class Base:
        __slots__ = ("__hidden", "a")

    class Slim(Base):
        __slots__ = ("b",)

    class Mixed(Base):
        pass

    class Stack(list[int]):
        pass

    class Guarded:
        def __getstate__(self) -> Any:
            return [self.a]

        def __setstate__(self, state: Any) -> None:
            self.a: Any = ("restored", state)

    def parts(value: Any) -> Any:
        names = "a", "b", "_Base__hidden", "default_factory", "maxlen"
        items = list(value.items() if isinstance(value, dict) else value) if isinstance(value, Iterable) else None
        return type(value), [getattr(value, name, "unset") for name in names], items

    instances: list[Any] = [collections.deque([1, 2], 5), collections.defaultdict(list, k=[1]), Stack()]
    for cls, names in itertools.product([Slim, Mixed, Stack, Guarded], [["a"], ["a", "b", "_Base__hidden"], ["a"]]):
        instances.append(cls([1, 2]) if cls is Stack else cls())
        for name in names:
            setattr(instances[-1], name, [name])
    for instance in instances:
        assert parts(copied(instance)) == parts(copy.deepcopy(instance))
    caller: Any = Stack()
    caller.a = caller.append
    [back] = copied([caller])
    assert back.a.__self__ is back
    ring: Any = values.Slotted([])
    ring.value.append(ring)
    back = copied(ring)
    assert back.value[0] is back
    assert copied([int, Slim, type(None), int, -(3**99)]) == [int, Slim, type(None), int, -(3**99)]


def test_a_row_finds_its_fields_after_its_methods() -> None:
    made = Row("".join(["na", "me"]), "count", "name", "unset")("a", 2, "b")
    for row in made, copied(made):
        assert (row.name, row.count(2), row["count"], row.__fields__[0]) == ("a", 1, 2, "name")
        assert not hasattr(row, "unset") and not hasattr(row, "other") and not hasattr(Row(1), "name")
        row.__fields__ = ["other"]
        assert row.other == "a"


def test_numpy_values_round_trip() -> None:
    np = pytest.importorskip("numpy")
    grid = np.arange(6).reshape(2, 3)
    arrays = [grid, grid.T, grid.astype(">f4"), np.zeros((0, 2)), np.array(1.5), np.array(["a"]), np.array([None])]
    arrays += [grid[:, 1], grid[::-1, ::2], grid * 1j, grid.astype("M8[D]"), np.zeros(2, "i4,f8"), np.bytes_(b"b")]
    arrays += [grid.astype(letter) for letter in "?bBhHiIlLqQefdFg"]
    for value in [*arrays, np.float32(0.1), np.float64(2), np.uint64(2**64 - 1), np.bool_(True), np.str_("a")]:
        back = copied(value)
        assert (type(back), back.dtype, back.shape, back.tolist()) == (
            type(value),
            value.dtype,
            value.shape,
            value.tolist(),
        )
    assert copied(grid).flags.writeable and copied(grid.T).flags.f_contiguous
    assert copied(np.zeros(1, np.dtype(float, metadata={"unit": "m"}))).dtype.metadata == {"unit": "m"}
    first, second = copied([grid, grid])
    assert first is second


def test_a_large_result_is_whole_and_its_cycles_are_collected(sc: SparkContext) -> None:
    records = sc.range(100_000).map(lambda n: (n, (str(n), [] if n == 7 else None))).collect()
    assert records == [(n, (str(n), [] if n == 7 else None)) for n in range(100_000)]
    marker = values.Place(1, 2)
    alive = weakref.ref(marker)
    records[7][1][1].extend([records[7], marker])
    del records, marker
    gc.collect()
    assert alive() is None


def test_what_pickle_refuses_is_refused() -> None:
    for value in threading.Lock(), (x for x in "a"), values.Place(threading.Lock(), 1):
        with pytest.raises(TypeError, match="pickle"):
            encode([value])


def test_a_cut_value_is_an_error() -> None:
    whole = encode((1, 2**40, 1.5, "é", "a" * 200, [None, {"k": b"v"}], values.Point(1, 2)))
    for end in range(len(whole)):
        with pytest.raises(EngineError, match="damaged"):
            decode(whole[:end])


def test_the_codec_leaks_no_objects() -> None:
    rng = random.Random(3)
    data = [values.value(rng) for _ in range(60)]

    def blocks_after(rounds: int) -> int:
        for _ in range(rounds):
            for value in data:
                copied(value)
                with pytest.raises(TypeError):
                    encode([value, threading.Lock()])
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(2)
    assert blocks_after(10) - before < 200
