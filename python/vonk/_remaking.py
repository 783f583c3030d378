"""Values that one call can make again from a few plain ones: enum members, Decimals, NumPy's arrays and the like.

Pickling these one at a time is slow, as every pickle names their class and every load looks it up.
"""

from __future__ import annotations

import enum
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Way(NamedTuple):
    take: Callable[[Any], tuple[Any, ...] | None]  # None for an instance that must be pickled after all
    make: Callable[..., Any]


def _constructor_arguments(value: Any) -> tuple[Any, ...] | None:
    reduced = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    return reduced[1] if len(reduced) == 2 and reduced[0] is type(value) else None


def _array_parts(array: Any) -> tuple[Any, ...] | None:
    dtype = array.dtype
    if dtype.kind not in "biufc" or dtype.metadata or not array.flags.c_contiguous:
        return None
    return array.shape, dtype.str, array.tobytes()


def way_for(cls: Any) -> Way:
    if issubclass(cls, enum.Enum):
        members = dict(cls.__members__)
        return Way(lambda member: (member._name_,) if member._name_ in members else None, members.__getitem__)
    if numpy := sys.modules.get("numpy"):
        if cls is numpy.ndarray:
            return Way(_array_parts, lambda shape, dtype, data: cls(shape, dtype, bytearray(data)))
        if cls.__module__ == "numpy" and issubclass(cls, numpy.generic) and numpy.dtype(cls).char in "?bhilqBHILQfd":
            return Way(lambda number: (number.item(),), cls)
    return Way(_constructor_arguments, cls)


def suits(value: Any) -> bool:
    """Whether to try this for the values of its class."""
    try:
        take = way_for(type(value)).take
        return take is not _constructor_arguments or take(value) is not None
    except Exception:  # pickling it will raise again, if it must
        return False
