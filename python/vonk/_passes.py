"""Spares a program's functions in the passes before a sort or `zipWithIndex`, which want only a sample or a count."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from vonk import _engine

Steps = list[tuple[int, Any, Any]]
_ONE_FOR_ONE = {_engine.MAP, _engine.MAP_VALUES, _engine.KEY_BY, _engine.KEYS, _engine.VALUES}


def thin(steps: Steps, is_drawn: Callable[[Any], bool]) -> None:
    """Drops records as early as no one of them can stand for many."""
    start = len(steps)
    while start and (steps[start - 1][0] in _ONE_FOR_ONE or steps[start - 1][0] == _engine.FILTER):
        start -= 1
    steps.insert(start, (_engine.FILTER, is_drawn, None))


def keep_count(steps: Steps) -> None:
    """Leaves out the last steps that cannot change the count, unless a function before them could notice that."""
    end = len(steps)
    while end and steps[end - 1][0] in _ONE_FOR_ONE:
        end -= 1
    if all(function is None for _, function, _ in steps[:end]):
        del steps[end:]
