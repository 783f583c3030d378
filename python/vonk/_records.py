"""The extension's helpers for records that it cannot read or write by itself."""

from __future__ import annotations

import codecs
import io
import pickle
from typing import Any

from vonk import _keys, _pickling, _shapes

_not_importable: set[type] = set()


def forget() -> None:
    """All that was learnt about classes."""
    _not_importable.clear()
    _keys.hashed_by_value.clear()
    _shapes.forget()


def class_numbered(number: int) -> type:
    return _shapes.shape_numbered(number).cls


class _Pickler(_pickling.Pickler):
    """Writes a class that cannot be imported as its number."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value.__module__ != "builtins" and _pickling.tracking_id(value):
            return class_numbered, (_shapes.shape_of(value).number,)
        return super().reducer_override(value)


def dumps(value: object) -> bytes:
    cls = type(value)
    if cls not in _not_importable:
        try:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            if not _pickling.may_name_a_script(data):
                return data
        except (pickle.PicklingError, AttributeError, TypeError):
            pass
        _not_importable.add(cls)
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


def unpack(record: Any) -> tuple[Any, Any]:
    key, value = record
    return key, value


def keeps_ascii(encoding: str) -> bool:
    """Whether text in this encoding that has only ASCII bytes is that ASCII text."""
    name = codecs.lookup(encoding).name
    return name in ("utf-8", "ascii") or name.startswith(("iso8859-", "cp125"))
