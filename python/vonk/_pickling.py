"""cloudpickle, mended so that a class from a script is the same class in a task, whatever the release."""

from __future__ import annotations

import pickle
from io import BytesIO
from typing import Any, NamedTuple

import cloudpickle
from cloudpickle.cloudpickle import _make_skeleton_class


class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def reducer_override(self, obj: Any) -> Any:
        cls = type(obj)
        # `dataclasses` compares these markers by identity: with copies, `asdict` and `replace` would see no fields.
        if cls.__module__ == "dataclasses" and cls.__name__ in ("_FIELD_BASE", "_MISSING_TYPE"):
            import pkgutil

            return pkgutil.resolve_name, ("dataclasses:" + getattr(obj, "name", "MISSING"),)
        reduced = super().reducer_override(obj)
        if isinstance(reduced, tuple) and reduced[0] is _make_skeleton_class:
            _, _, bases, namespace, *_ = reduced[1]
            if NamedTuple in bases:  # which needs the one name and refuses the other
                namespace["__module__"] = obj.__module__
                namespace.pop("__slots__", None)
            elif "__slots__" in vars(obj):  # or a task's instances have a dict, which the driver's cannot take
                namespace["__slots__"] = obj.__slots__
        return reduced


def dumps(obj: Any) -> bytes:
    file = BytesIO()
    Pickler(file, pickle.HIGHEST_PROTOCOL).dump(obj)
    return file.getvalue()
