"""cloudpickle, mended so that a class from a script is the same class in a task, whatever the release.

This is the only module that uses its private names. Nothing public says which classes a process has loaded by value.
"""

from __future__ import annotations

import pickle
from io import BytesIO
from typing import Any, NamedTuple

import cloudpickle
from cloudpickle import cloudpickle as _inner


class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def reducer_override(self, obj: Any) -> Any:
        cls = type(obj)
        # `dataclasses` compares these markers by identity: with copies, `asdict` and `replace` would see no fields.
        if cls.__module__ == "dataclasses" and cls.__name__ in ("_FIELD_BASE", "_MISSING_TYPE"):
            import pkgutil

            return pkgutil.resolve_name, ("dataclasses:" + getattr(obj, "name", "MISSING"),)
        reduced = super().reducer_override(obj)
        if isinstance(reduced, tuple) and reduced[0] is _inner._make_skeleton_class:
            _, _, bases, namespace, *_ = reduced[1]
            if NamedTuple in bases:  # which needs the one name and refuses the other
                namespace["__module__"] = obj.__module__
                namespace.pop("__slots__", None)
            elif "__slots__" in vars(obj):  # or a task's instances have a dict, which the driver's cannot take
                namespace["__slots__"] = obj.__slots__
        return reduced


def tracking_id(cls: type) -> str | None:
    """What cloudpickle knows a class by in every process, unless it is found by importing it."""
    return None if _inner._should_pickle_by_reference(cls) else str(_inner._get_or_create_tracker_id(cls))


def tracked_class(known_as: str | None) -> Any:
    """None unless this process has it."""
    return _inner._DYNAMIC_CLASS_TRACKER_BY_ID.get(known_as or "")


def may_name_a_script(pickled: bytes) -> bool:
    """Whether a plain pickle could refer to a module whose classes and functions are to travel by value."""
    if b"__main__" in pickled:
        return True
    registered = _inner._PICKLE_BY_VALUE_MODULES
    return bool(registered) and any(name.encode() in pickled for name in registered)


def dumps(obj: Any) -> bytes:
    file = BytesIO()
    Pickler(file, pickle.HIGHEST_PROTOCOL).dump(obj)
    return file.getvalue()
