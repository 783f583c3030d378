"""Recognises the reducers that the extension can run on plain numbers without calling them."""

from __future__ import annotations

import enum
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any


class Operation(enum.IntEnum):
    """combiner.h has the same numbers."""

    UNKNOWN = 0
    ADD = 1
    MULTIPLY = 2
    MIN = 3
    MAX = 4
    AND = 5
    OR = 6


_BUILT_IN: list[tuple[Callable[..., Any], Operation]] = [
    (operator.add, Operation.ADD),
    (operator.iadd, Operation.ADD),
    (operator.mul, Operation.MULTIPLY),
    (min, Operation.MIN),
    (max, Operation.MAX),
    (operator.and_, Operation.AND),
    (operator.or_, Operation.OR),
]
_MODELS: list[tuple[Callable[[Any, Any], Any], Operation]] = [
    (lambda a, b: a + b, Operation.ADD),
    (lambda a, b: b + a, Operation.ADD),
    (lambda a, b: a * b, Operation.MULTIPLY),
    (lambda a, b: a & b, Operation.AND),
    (lambda a, b: a | b, Operation.OR),
]
_BY_CODE = {model.__code__.co_code: operation for model, operation in _MODELS}


def operation_of(function: object) -> Operation:
    if type(function) is FunctionType:
        code = function.__code__
        takes_just_two = code.co_argcount == code.co_nlocals == 2
        return _BY_CODE.get(code.co_code, Operation.UNKNOWN) if takes_just_two else Operation.UNKNOWN
    return next((operation for known, operation in _BUILT_IN if known is function), Operation.UNKNOWN)
