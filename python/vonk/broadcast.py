"""Broadcasts: pickled once, published through the engine, and loaded once in each worker that reads them."""

from __future__ import annotations

import functools
import itertools
import pickle
import weakref
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

from vonk import payloads
from vonk.errors import JobError, PySparkRuntimeError
from vonk.taskcontext import running_task

if TYPE_CHECKING:
    from vonk.application import Application

T = TypeVar("T")

_ids = itertools.count()
_on_driver: weakref.WeakValueDictionary[int, Broadcast[Any]] = weakref.WeakValueDictionary()
_in_worker: dict[int, Broadcast[Any]] = {}
_generations: dict[int, int] = {}


def published_name(number: int) -> str:
    return f"broadcast.{number}"


class Broadcast(Generic[T]):
    """A read-only value that reaches each worker once. `SparkContext.broadcast` makes one."""

    def __init__(self, number: int, application: Application | None = None, data: bytes | None = None) -> None:
        self._id = number
        self._application = application
        self._data = data  # the driver's pickle, until it is loaded
        self._needs: list[object] = []
        self._is_destroyed = False

    @functools.cached_property
    def value(self) -> T:
        """A copy of what was broadcast."""
        task = running_task()
        data = task.fetch(published_name(self._id)) if task else self._data
        if data is not None:
            vars(self)["value"], self._data = pickle.loads(data), None
        elif "value" not in vars(self):  # another thread may have loaded it
            raise self._gone()
        value: T = vars(self)["value"]
        return value

    def _gone(self) -> JobError:
        return JobError(f"Broadcast({self._id}) was used after it was destroyed, or after its context had stopped")

    def _driver(self, method: str) -> Application:
        if self._application is None:
            raise PySparkRuntimeError(f"Broadcast.{method} can only be called on the driver")
        if self._is_destroyed:
            raise self._gone()
        return self._application

    def unpersist(self, blocking: bool = False) -> None:
        """Makes workers drop their copies before their next task. They load it again if it is used again."""
        self._driver("unpersist").renew_broadcast(self._id)

    def destroy(self, blocking: bool = False) -> None:
        """Frees it everywhere. Later jobs that use it fail."""
        self._driver("destroy").drop_broadcast(self._id)
        self._is_destroyed, self._data = True, None

    def dump(self, value: T, f: IO[bytes]) -> None:
        """Pickles a value into an open file, and closes that."""
        with f:
            f.write(payloads.pack(value).data)

    def load(self, file: IO[bytes]) -> T:
        """Reads what `dump` wrote from an open file."""
        value: T = pickle.load(file)
        return value

    def load_from_path(self, path: str) -> T:
        """Reads what `dump` wrote from a named file."""
        with open(path, "rb") as file:
            return self.load(file)

    def __reduce__(self) -> tuple[Callable[[int], Broadcast[Any]], tuple[int]]:
        if self._is_destroyed:
            raise self._gone()
        if self._application and not payloads.note_need(self):
            self._application.pinned.add(self)  # it is inside a record, whose life we cannot follow
        return _restore, (self._id,)


def create(application: Application, value: T) -> Broadcast[T]:
    payload = payloads.pack(value)
    made: Broadcast[T] = Broadcast(next(_ids), application, payload.data)
    made._needs = payload.needs
    application.add_broadcast(made._id, payload.data)
    _on_driver[made._id] = made
    weakref.finalize(made, application.unused_broadcasts.append, made._id)
    return made


def _restore(number: int) -> Broadcast[Any]:
    if running_task():
        return _in_worker.get(number) or _in_worker.setdefault(number, Broadcast(number))
    return _on_driver.get(number) or Broadcast(number)


def keep_only(generations: dict[int, int]) -> None:
    """In a worker: forgets the values that were destroyed or unpersisted."""
    global _generations
    for number, held in list(_in_worker.items()):
        if generations.get(number) != _generations.get(number):
            vars(held).pop("value", None)
            if number not in generations:
                del _in_worker[number]
    _generations = generations
