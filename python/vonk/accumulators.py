"""Accumulators: tasks add to a local total, and the driver merges the totals that the engine says count."""

from __future__ import annotations

import itertools
import pickle
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from vonk import log
from vonk.errors import PySparkRuntimeError
from vonk.taskcontext import running_task

T = TypeVar("T")

_ids = itertools.count()
_on_driver: weakref.WeakValueDictionary[int, Accumulator[Any]] = weakref.WeakValueDictionary()
_driver_lock = threading.RLock()
_task_totals: dict[int, Any] = {}


class AccumulatorParam(Generic[T]):
    """Subclass this to accumulate a type of your own."""

    def zero(self, value: T) -> T:
        """An empty total of the same shape as `value`."""
        raise NotImplementedError

    def addInPlace(self, value1: T, value2: T) -> T:
        """The sum of both. It may change `value1` and return that."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam[Any]):
    """Adds with `+=`."""

    def __init__(self, zero_value: Any) -> None:
        self.zero_value = zero_value

    def zero(self, value: Any) -> Any:
        return self.zero_value

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        value1 += value2
        return value1


class Accumulator(Generic[T]):
    """A total that tasks add to and only the driver reads. `SparkContext.accumulator` makes one."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T]) -> None:
        self.aid = aid
        self.accum_param = accum_param
        self._value = value

    @property
    def value(self) -> T:
        """The total so far, which the driver can also set."""
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._value = value

    def add(self, term: T) -> None:
        """Adds to the total."""
        self._add(term)  # not overridden itself: `foreach(total.add)` ships this very function, bound to an _InTask

    def _add(self, term: T) -> None:
        with _driver_lock:
            self._value = self.accum_param.addInPlace(self._value, term)

    def __iadd__(self, term: T) -> Accumulator[T]:
        self.add(term)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.aid, self.accum_param.zero(self._value), self.accum_param)

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"


class _InTask(Accumulator[T]):
    """Holds only the zero, since it can outlive a task inside a broadcast or a module."""

    @property
    def value(self) -> T:
        raise PySparkRuntimeError("Accumulator.value cannot be read inside a task: only the driver has the total")

    @value.setter
    def value(self, value: T) -> None:
        raise PySparkRuntimeError("Accumulator.value cannot be set inside a task: use add")

    def _add(self, term: T) -> None:
        if self.aid not in _task_totals:
            import copy

            _task_totals[self.aid] = copy.deepcopy(self._value)
        _task_totals[self.aid] = self.accum_param.addInPlace(_task_totals[self.aid], term)


def _restore(aid: int, zero: T, param: AccumulatorParam[T]) -> Accumulator[T]:
    return (None if running_task() else _on_driver.get(aid)) or _InTask(aid, zero, param)


def create(value: T, param: AccumulatorParam[T] | None) -> Accumulator[T]:
    if param is None:
        kind = next((kind for kind in (int, float, complex) if isinstance(value, kind)), None)
        if kind is None:
            raise TypeError(f"an accumulator of {type(value).__name__} needs an AccumulatorParam")
        param = AddingAccumulatorParam(kind())
    accumulator = Accumulator(next(_ids), value, param)
    _on_driver[accumulator.aid] = accumulator
    return accumulator


def take_updates() -> bytes | None:
    if not _task_totals:
        return None
    from vonk.closures import dumps

    updates = dumps(_task_totals)
    forget_updates()
    return updates


def forget_updates() -> None:
    _task_totals.clear()


def merge_updates(take: Callable[[], list[bytes]]) -> None:
    """Takes them under the lock, so that no thread's action returns while another is still merging its updates."""
    with _driver_lock:
        for updates in take():
            for aid, term in pickle.loads(updates).items():
                try:
                    if accumulator := _on_driver.get(aid):
                        accumulator.add(term)
                except Exception as error:
                    log.write("ERROR", f"an update of accumulator {aid} could not be merged: {error!r}")
