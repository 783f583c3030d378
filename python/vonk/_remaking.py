"""Values that one call can make again from a few plain ones: enum members, Decimals, large ints and the like.

Pickling these one at a time is slow, as every pickle names their class and every load looks it up.
"""

from __future__ import annotations

import collections
import copyreg
import enum
import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

_NEW = vars(copyreg)["__newobj__"]
_BUILT_IN_C = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Way(NamedTuple):
    take: Callable[[Any], tuple[Any, ...] | None]  # None for an instance that must be pickled after all
    make: Callable[..., Any]
    unchanging: bool = False  # so that one which a record holds twice may come back as two


def _constructor_arguments(value: Any) -> tuple[Any, ...] | None:
    reduced = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    is_all = len(reduced) == 2 or (len(reduced) == 3 and reduced[2] is None)
    return reduced[1] if is_all and reduced[0] is type(value) else None


def _reduction(value: Any) -> tuple[Any, ...] | None:
    """What pickle would store, if that starts by calling the class or its `__new__`."""
    reduced = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    if type(reduced) is not tuple or len(reduced) > 5:
        return None
    call, arguments, state, items, entries = (*reduced, None, None, None)[:5]
    is_new = call is _NEW
    if (arguments[0] if is_new else call) is not type(value):
        return None
    return is_new, arguments[is_new:], state, items and [*items], entries and [*entries]


def _rebuilt(cls: Any, is_new: bool, arguments: Any, state: Any, items: Any, entries: Any) -> Any:
    value = cls.__new__(cls, *arguments) if is_new else cls(*arguments)
    if items and hasattr(value, "extend"):
        value.extend(items)
    else:
        for item in items or ():
            value.append(item)
    for key, item in entries or ():
        value[key] = item
    if state is None:
        return value
    if hasattr(value, "__setstate__"):
        value.__setstate__(state)
        return value
    attributes, slots = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
    if attributes:
        vars(value).update(attributes)
    for name, item in (slots or {}).items():
        setattr(value, name, item)
    return value


def _by_name(cls: Any) -> Way:
    members = dict(cls.__members__)
    return Way(lambda member: (member._name_,) if member._name_ in members else None, members.__getitem__, True)


def _by_constructor(cls: Any) -> Way:
    is_hashed_by_value = cls.__hash__ not in (None, object.__hash__)
    return Way(_constructor_arguments, cls, is_hashed_by_value and bool(cls.__flags__ & _BUILT_IN_C))


def _counter(counts: dict[Any, int]) -> Any:
    made = collections.Counter.__new__(collections.Counter)
    dict.update(made, counts)
    return made


def _zone_key(zone: Any) -> tuple[Any, ...] | None:
    key, is_cached = zone.__reduce__()[1]
    return (key,) if is_cached else None


WAYS: dict[str, Callable[[Any], Way]] = {
    "builtins.int": lambda _: Way(lambda number: (hex(number),), lambda digits: int(digits, 16), True),
    "collections.Counter": lambda _: Way(lambda counts: (dict(counts),), _counter),
    "collections.defaultdict": lambda cls: Way(lambda entries: (entries.default_factory, dict(entries)), cls),
    "zoneinfo.ZoneInfo": lambda cls: Way(_zone_key, cls, True),
    "name": _by_name,
    "item": lambda cls: Way(lambda scalar: (scalar.item(),), cls, True),
    "constructor": _by_constructor,
    "reduction": lambda cls: Way(_reduction, functools.partial(_rebuilt, cls)),
}


def choose(value: Any) -> str | None:
    """The way to try for the values of its class."""
    cls, numpy = type(value), sys.modules.get("numpy")
    if (full_name := f"{cls.__module__}.{cls.__qualname__}") in WAYS:
        return full_name
    if issubclass(cls, enum.Enum):
        return "name"
    try:
        if numpy and cls.__module__ == "numpy" and issubclass(cls, numpy.generic):
            return "item" if numpy.dtype(cls).char in "?bhilqBHILQefdSU" else None
        if _constructor_arguments(value) is not None:
            return "constructor"
        return "reduction" if _reduction(value) else None
    except Exception:  # pickling it will raise again, if it must
        return None
