"""Seeded Python values of every kind that the extension treats in its own way."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import random
import struct
import sys
from typing import Any

import cloudpickle
from vonk import Row

# As a script's classes are, since workers cannot import this module by its name.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(frozen=True, order=True)
class Place:
    city: Any
    floor: Any


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    value: Any


class Suit(enum.Enum):
    RED = 1
    BLACK = 2


class Access(enum.Flag):
    READ = 1
    WRITE = 2


def integer(rng: random.Random) -> int:
    edge = 2 ** rng.choice([0, 1, 7, 8, 15, 31, 53, 56, 61, 63, 64, 90])
    return rng.choice([1, -1]) * edge + rng.randint(-2, 2)


def real(rng: random.Random) -> float:
    bits: float = struct.unpack("d", rng.randbytes(8))[0]
    return rng.choice([float(integer(rng)), rng.randint(-8, 8) / 2, -0.0, float("inf"), bits if bits == bits else 0.1])


def text(rng: random.Random) -> str:
    letters = rng.choice(["ab", "a\0\1", "aé€\U0001f600\ud800\uffff"])
    return "".join(rng.choices(letters, k=rng.choice([0, 1, 2, 3, 15, 16, 127, 128, 300])))


def moment(rng: random.Random) -> datetime.datetime:
    return datetime.datetime(1999, 12, 30) + datetime.timedelta(rng.randint(0, 400), 0, rng.choice([0, 70_000_000]))


def scalar(rng: random.Random) -> Any:
    small = rng.randint(-2, 2)
    others = [None, True, False, small, float(small), decimal.Decimal(small), fractions.Fraction(small, 2), small + 0j]
    rare = [*Suit, Access.READ, Access.READ | Access.WRITE, range(small), datetime.timedelta(small), Place, len]
    when = moment(rng)
    dates = [when, when.date(), when.replace(tzinfo=datetime.timezone.utc), when.replace(fold=1)]
    encoded = text(rng).encode(errors="surrogatepass")
    return rng.choice([integer(rng), real(rng), text(rng), encoded, *map(rng.choice, [others, others, rare, dates])])


def key(rng: random.Random, depth: int = 2) -> Any:
    """Hashable, in the same way in every process."""
    if depth == 0 or rng.random() < 0.6:
        return scalar(rng)
    a, b, n = key(rng, depth - 1), key(rng, depth - 1), rng.randint(0, 2)
    wrapped = [Place("x", n), Place("x", float(n)), Slotted(n), frozenset([n, 8])]
    return rng.choice([(), (a,), (a, b), (n, n), Point(a, b), Point(n, n), Row(x=n, y=n), Row(a), *wrapped])


def value(rng: random.Random, depth: int = 3) -> Any:
    if depth == 0 or rng.random() < 0.3:
        return key(rng)
    items = [
        value(rng, depth - 1 if count < 9 else 0) for count in [rng.choice([0, 1, 2, 3, 70])] for _ in range(count)
    ]
    named = {f"name{i}": item for i, item in enumerate(items)}
    return rng.choice(
        [
            items,
            tuple(items),
            named,
            {key(rng): item for item in items},
            set(range(len(items))),
            Row(**named),
            Place(items, None),
            collections.OrderedDict(named),
            collections.Counter(text(rng)),
            bytearray(len(items)),
        ]
    )


def shown(item: Any) -> str:
    """Equal only for values of the same types throughout."""
    return ascii(item)
