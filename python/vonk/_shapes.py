"""Decides how the instances of a class are stored.

A class is too long to repeat in every record, so a record holds the number of a *shape*: a class and the names of its
fields. The driver hands out the numbers and keeps each shape's definition, which any worker can ask for.
"""

from __future__ import annotations

import copyreg
import enum
import pickle
import sys
import types
from typing import Any, NamedTuple

from vonk import _engine, _pickling, _remaking
from vonk.row import Row

_MOST_SHAPES_OF_A_CLASS = 64
_STATE_HOOKS = ("__getstate__", "__setstate__")
_OTHER_HOOKS = ("__reduce__", "__reduce_ex__", "__getnewargs_ex__")
_COMPARISONS = ("__hash__", "__eq__", "__lt__", "__gt__")


class Form(enum.IntEnum):
    """How instances are stored. shapes.c has the same numbers."""

    PICKLED = 0
    NAMED_TUPLE = 1
    ROW = 2
    OBJECT = 3
    REMADE = 4
    SLOTS = 5
    CLASS = 6  # not an instance, but the class itself


class _Plain:
    """Its instances have room for nothing but attributes."""


class Shape(NamedTuple):
    cls: type
    names: Any  # a tuple, or None if instances have no attributes; for REMADE, a _remaking.Way
    form: Form
    number: int


_by_content: dict[tuple[type, tuple[str, ...] | None, Form], Shape] = {}
_by_number: dict[int, Shape] = {}
_forms: dict[type, tuple[Form, tuple[str, ...] | None]] = {}
_shape_counts: dict[type, int] = {}


def forget() -> None:
    for known in (_by_content, _by_number, _forms, _shape_counts):
        known.clear()


def inherits(cls: type, base: type, names: tuple[str, ...]) -> bool:
    return all(getattr(cls, name, None) is getattr(base, name, None) for name in names)


def _slots_of(cls: type) -> tuple[str, ...] | None:
    """Their names, if an instance has nothing else and no subclass hides one."""
    found = [item for base in cls.__mro__ for item in vars(base).items() if type(item[1]) is types.MemberDescriptorType]
    is_all = not cls.__dictoffset__ and all("__slots__" in vars(base) for base in cls.__mro__[:-1])
    return tuple(dict(found)) if is_all and all(getattr(cls, name) is slot for name, slot in found) else None


def _form_of(instance: object) -> tuple[Form, tuple[str, ...] | None]:
    """Fields will do where pickle would restore no more than those. It has names if all instances share them."""
    cls = type(instance)
    if cls is Row:
        return Form.ROW, None
    if cls in copyreg.dispatch_table:
        return Form.PICKLED, None
    # `dataclasses` gives a frozen class with slots hooks that do no more than fill them.
    homes = {getattr(getattr(cls, name, None), "__module__", None) for name in _STATE_HOOKS}
    if inherits(cls, object, _OTHER_HOOKS) and (homes == {"dataclasses"} or inherits(cls, object, _STATE_HOOKS)):
        if issubclass(cls, tuple) and hasattr(cls, "_fields") and inherits(cls, tuple, _COMPARISONS):
            return Form.NAMED_TUPLE, None
        if inherits(cls, object, ("__new__", "__getnewargs__")):
            if slots := _slots_of(cls):
                return Form.SLOTS, slots
            has_slots = any(vars(base).get("__slots__") for base in cls.__mro__)
            if cls.__dictoffset__ and cls.__basicsize__ <= _Plain.__basicsize__ and not has_slots:
                return Form.OBJECT, None
    way = _remaking.choose(instance)
    return (Form.REMADE, (way,)) if way else (Form.PICKLED, None)


def _is_field(cls: type, name: object) -> bool:
    """Whether setting it only stores it."""
    return type(name) is str and not any(hasattr(type(vars(base).get(name)), "__set__") for base in cls.__mro__)


def shape_of(instance: object) -> Shape:
    """One that is pickled has None for names if that goes for its whole class."""
    if isinstance(instance, type):
        return _numbered(instance, (), Form.CLASS)
    cls = type(instance)
    form, shared_names = _forms.get(cls) or _forms.setdefault(cls, _form_of(instance))
    if form is Form.PICKLED:
        return Shape(cls, None, form, 0)
    if shared_names:
        return _numbered(cls, shared_names, form)
    attributes = vars(instance) if cls.__dictoffset__ else {}
    names: Any = tuple(attributes) if attributes or form is Form.OBJECT else None
    if form is not Form.OBJECT and attributes:
        fields = attributes.get("__fields__") if form is Form.ROW and len(attributes) == 1 else None
        if type(fields) is not list or not all(type(name) is str for name in fields):
            return Shape(cls, (), Form.PICKLED, 0)
        names = tuple(fields)
    if known := _by_content.get((cls, names, form)):
        return known
    unusable = form is Form.OBJECT and not all(_is_field(cls, name) for name in names)
    if unusable or _shape_counts.get(cls, 0) >= _MOST_SHAPES_OF_A_CLASS:
        return Shape(cls, (), Form.PICKLED, 0)
    return _numbered(cls, names, form)


def _shape(cls: type, names: tuple[str, ...] | None, form: Form, number: int) -> Shape:
    if names and form is Form.REMADE:
        return Shape(cls, _remaking.WAYS[names[0]](cls), form, number)
    return Shape(cls, names and tuple(map(sys.intern, names)), form, number)


def _numbered(cls: type, names: tuple[str, ...] | None, form: Form) -> Shape:
    if known := _by_content.get((cls, names, form)):
        return known
    tracking_id = _pickling.tracking_id(cls)
    identity = ascii((tracking_id or (cls.__module__, cls.__qualname__), names, int(form))).encode()
    number = _engine.number_shape(identity, b"")
    if number is None:
        number = _engine.number_shape(identity, pickle.dumps((tracking_id, _pickling.dumps(cls), names, int(form))))
        assert number is not None
    shape = _by_content[cls, names, form] = _shape(cls, names, form, int.from_bytes(number, "little"))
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
    cls = _pickling.tracked_class(tracking_id) or pickle.loads(pickled)
    shape = _by_number[number] = _shape(cls, names, Form(form), number)
    return shape
