"""The extension's helpers for values that it has no encoding of its own for.

A class is too long to repeat in every record, so a record holds the number of a *shape*: a class and the names of its
fields. The driver hands out the numbers and keeps each shape's definition, which any worker can ask for.
"""

from __future__ import annotations

import codecs
import copyreg
import enum
import io
import pickle
import sys
import types
import zlib
from typing import Any, NamedTuple

from cloudpickle import cloudpickle as _tracking

from vonk import _engine, _pickling, _remaking
from vonk.row import Row

_MOST_SHAPES_OF_A_CLASS = 64
_CLASS_ITSELF = ("<class>",)  # the names of the shape that stands for a class inside a pickle
_PICKLING_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs_ex__")
_COMPARISONS = ("__hash__", "__eq__", "__lt__", "__gt__")


class Form(enum.IntEnum):
    """How instances are stored. shapes.c has the same numbers."""

    PICKLED = 0
    NAMED_TUPLE = 1
    ROW = 2
    OBJECT = 3
    REMADE = 4


class _Plain:
    """Its instances have room for nothing but attributes."""


class Shape(NamedTuple):
    cls: type
    names: Any  # a tuple, or None if instances have no attributes; for REMADE, a _remaking.Way
    form: Form
    number: int


_by_content: dict[tuple[type, tuple[str, ...] | None], Shape] = {}
_by_number: dict[int, Shape] = {}
_forms: dict[type, Form] = {}
_shape_counts: dict[type, int] = {}
_not_importable: set[type] = set()
_hashed_by_value: set[type] = set()


def forget_shapes() -> None:
    for known in (_by_content, _by_number, _forms, _shape_counts, _not_importable, _hashed_by_value):
        known.clear()


def _inherits(cls: type, base: type, names: tuple[str, ...]) -> bool:
    return all(getattr(cls, name, None) is getattr(base, name, None) for name in names)


def _form_of(instance: object) -> Form:
    """Fields will do where pickle would restore no more than those."""
    cls = type(instance)
    if cls is Row:
        return Form.ROW
    if cls in copyreg.dispatch_table or isinstance(instance, type):
        return Form.PICKLED
    if not _inherits(cls, object, _PICKLING_HOOKS):
        return Form.REMADE if _remaking.suits(instance) else Form.PICKLED
    if issubclass(cls, tuple):
        return Form.NAMED_TUPLE if hasattr(cls, "_fields") and _inherits(cls, tuple, _COMPARISONS) else Form.PICKLED
    plain = _inherits(cls, object, ("__new__", "__getnewargs__")) and cls.__dictoffset__ != 0
    has_more = cls.__basicsize__ > _Plain.__basicsize__ or any(vars(base).get("__slots__") for base in cls.__mro__)
    return Form.OBJECT if plain and not has_more else Form.PICKLED


def _is_field(cls: type, name: object) -> bool:
    """Whether setting it only stores it."""
    return type(name) is str and not any(hasattr(type(vars(base).get(name)), "__set__") for base in cls.__mro__)


def shape_of(instance: object) -> Shape:
    """One that is pickled has None for names if that goes for its whole class."""
    cls = type(instance)
    form = _forms.get(cls)
    if form is None:
        form = _forms[cls] = _form_of(instance)
    if form is Form.PICKLED:
        return Shape(cls, None, form, 0)
    if form is Form.REMADE:
        return _by_content.get((cls, None)) or _numbered(cls, None, form)
    attributes = vars(instance) if cls.__dictoffset__ else {}
    names: Any = tuple(attributes) if attributes or form is Form.OBJECT else None
    if form is not Form.OBJECT and attributes:
        fields = attributes.get("__fields__") if form is Form.ROW and len(attributes) == 1 else None
        if type(fields) is not list or not all(type(name) is str for name in fields):
            return Shape(cls, (), Form.PICKLED, 0)
        names = tuple(fields)
    if known := _by_content.get((cls, names)):
        return known
    unusable = form is Form.OBJECT and not all(_is_field(cls, name) for name in names)
    if unusable or _shape_counts.get(cls, 0) >= _MOST_SHAPES_OF_A_CLASS:
        return Shape(cls, (), Form.PICKLED, 0)
    return _numbered(cls, names, form)


def _tracking_id(cls: type) -> str | None:
    """What cloudpickle knows a class by in every process, unless it is found by importing it."""
    return None if _tracking._should_pickle_by_reference(cls) else str(_tracking._get_or_create_tracker_id(cls))


def _shape(cls: type, names: tuple[str, ...] | None, form: Form, number: int) -> Shape:
    if form is Form.REMADE:
        return Shape(cls, _remaking.way_for(cls), form, number)
    return Shape(cls, names and tuple(map(sys.intern, names)), form, number)


def _numbered(cls: type, names: tuple[str, ...] | None, form: Form) -> Shape:
    tracking_id = _tracking_id(cls)
    identity = ascii((tracking_id or (cls.__module__, cls.__qualname__), names, int(form))).encode()
    number = _engine.number_shape(identity, b"")
    if number is None:
        number = _engine.number_shape(identity, pickle.dumps((tracking_id, _pickling.dumps(cls), names, int(form))))
        assert number is not None
    shape = _by_content[cls, names] = _shape(cls, names, form, int.from_bytes(number, "little"))
    _by_number[shape.number] = shape
    _shape_counts[cls] = _shape_counts.get(cls, 0) + 1
    return shape


def shape_numbered(number: int) -> Shape:
    if known := _by_number.get(number):
        return known
    definition = _engine.find_shape(number)
    if definition is None:
        raise LookupError("a stored value's class belongs to a SparkContext that has stopped")
    tracking_id, pickled, names, form = pickle.loads(definition)
    # Loading a class that is here already would replace its methods, and with them their globals.
    cls = _tracking._DYNAMIC_CLASS_TRACKER_BY_ID.get(tracking_id or "") or pickle.loads(pickled)
    shape = _by_number[number] = _shape(cls, names, Form(form), number)
    return shape


def class_numbered(number: int) -> type:
    return shape_numbered(number).cls


class _Pickler(_pickling.Pickler):
    """Writes a class that cannot be imported as its number."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type):
            return super().reducer_override(value)
        shape = _by_content.get((value, _CLASS_ITSELF))
        if shape is None and (value.__module__ == "builtins" or _tracking._should_pickle_by_reference(value)):
            return super().reducer_override(value)
        return class_numbered, ((shape or _numbered(value, _CLASS_ITSELF, Form.PICKLED)).number,)


def dumps(value: object) -> bytes:
    cls = type(value)
    if cls not in _not_importable:
        try:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            if b"__main__" not in data:
                return data
        except (pickle.PicklingError, AttributeError, TypeError):
            pass
        _not_importable.add(cls)
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


def hash_of(key: Any) -> int:
    """`hash` for a key that is neither a number, a string nor a tuple, if that is the same in every process."""
    cls = type(key)
    if cls in _hashed_by_value:
        return hash(key)
    if isinstance(key, frozenset):
        for member in key:
            _engine.portable_hash(member)
        return hash(key)
    if isinstance(key, type | types.FunctionType | types.BuiltinFunctionType):
        return zlib.crc32(key.__name__.encode())
    if key is Ellipsis or key is NotImplemented:
        return 0
    number = hash(key)
    if _inherits(cls, object, ("__hash__",)) or (
        _inherits(cls, object, ("__eq__",)) and not isinstance(key, enum.Enum)
    ):
        raise TypeError(
            f"instances of {cls.__qualname__} cannot be keys, as their copies would not be equal: "
            "give the class __eq__ and __hash__, for example with @dataclass(frozen=True)"
        )
    if hash(pickle.loads(dumps(key))) != number:
        raise TypeError(
            f"instances of {cls.__qualname__} cannot be keys, as a copy has another hash: "
            "give the classes of its fields __eq__ and __hash__ too"
        )
    _hashed_by_value.add(cls)
    return number


def unpack(record: Any) -> tuple[Any, Any]:
    key, value = record
    return key, value


def keeps_ascii(encoding: str) -> bool:
    """Whether text in this encoding that has only ASCII bytes is that ASCII text."""
    name = codecs.lookup(encoding).name
    return name in ("utf-8", "ascii") or name.startswith(("iso8859-", "cp125"))
