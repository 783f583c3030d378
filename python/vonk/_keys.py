"""The extension's helpers for keys that only Python can hash or compare."""

from __future__ import annotations

import enum
import math
import types
import zlib
from typing import Any

from vonk import _engine
from vonk._shapes import inherits

hashed_by_value: set[type] = set()  # the extension hashes their instances without asking again


def hash_of(key: Any) -> int:
    """`hash` for a key of any other class, if that is the same in every process."""
    cls = type(key)
    if isinstance(key, type | types.FunctionType | types.BuiltinFunctionType):
        return zlib.crc32(key.__name__.encode())
    if key is Ellipsis or key is NotImplemented:
        return 0
    number = hash(key)
    if inherits(cls, object, ("__hash__",)) or (inherits(cls, object, ("__eq__",)) and not isinstance(key, enum.Enum)):
        raise TypeError(
            f"instances of {cls.__qualname__} cannot be keys, as their copies would not be equal: "
            "give the class __eq__ and __hash__, for example with @dataclass(frozen=True)"
        )
    if hash(_engine.decode(_engine.encode(key))) != number:
        raise TypeError(
            f"instances of {cls.__qualname__} cannot be keys, as a copy has another hash: "
            "give the classes of its fields __eq__ and __hash__ too"
        )
    hashed_by_value.add(cls)
    return _engine.portable_hash(key)


def order_of(keys: list[Any], descending: bool) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)


def with_one_nan(key: Any) -> Any:
    """A dict finds NaN only by identity, so each becomes the same object."""
    if isinstance(key, tuple):
        return tuple.__new__(type(key), map(with_one_nan, key)) if _engine.holds_nan(key) else key
    return math.nan if _engine.holds_nan(key) else key
