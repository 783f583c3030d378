"""The driver's side of a running context: the engine, and the state that goes along with each job."""

from __future__ import annotations

import marshal
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from vonk import _engine, accumulators, broadcast, files
from vonk.compat import imports
from vonk.errors import JobError, PySparkRuntimeError

T = TypeVar("T")


def call(function: Callable[..., T], *args: Any) -> T:
    """Calls the engine, whose errors become the one that scripts catch."""
    try:
        return function(*args)
    except _engine.EngineError as error:
        message = str(error)
    raise JobError(message)


class _LocalProperties(threading.local):
    def __init__(self) -> None:
        self.values: dict[str, str] = {}


class Application:
    """One run of the engine. All methods are safe from any thread."""

    def __init__(self, settings: dict[str, str]) -> None:
        self._engine: _engine.Context | None = call(_engine.Context, settings)
        self._process = os.getpid()
        self.lock = threading.RLock()
        self.properties = _LocalProperties()
        self.files = files.AddedFiles((self.engine.setting("spark.local.dir") or "/tmp").split(",")[0])
        self.pinned: set[object] = set()
        self.unused_broadcasts: list[int] = []  # filled by the garbage collector, which must not call the engine
        self.awaiting_local_checkpoint: set[int] = set()
        self._broadcasts: dict[int, int] = {}  # how often each was unpersisted
        self._task_cpus = int(self.engine.setting("spark.task.cpus") or 1)
        self._state_is_stale = True

    @property
    def engine(self) -> _engine.Context:
        if self._engine is None:
            raise JobError("the SparkContext has been stopped")
        if self._process != os.getpid():
            raise PySparkRuntimeError("a SparkContext cannot be used in a process forked from the one that made it")
        return self._engine

    def stop(self) -> None:
        engine, self._engine = self._engine, None
        if engine and self._process == os.getpid():
            engine.stop()
            self.files.remove()
            self.pinned.clear()

    def add_file(self, path: str, kind: files.Kind, recursive: bool = False) -> None:
        with self.lock:
            self.files.add(
                path,
                kind,
                recursive,
                lambda name, data: call(self.engine.publish, name, data),
                lambda uri, whole: call(self.engine.read_objects, uri, whole),
            )
            self._state_is_stale = True

    def files_folder(self) -> str:
        with self.lock:
            self._state_is_stale = True
            return self.files.folder()

    def add_broadcast(self, number: int, data: bytes) -> None:
        with self.lock:
            self._drop_unused_broadcasts()
            call(self.engine.publish, broadcast.published_name(number), data)
            self._broadcasts[number] = 0
            self._state_is_stale = True

    def renew_broadcast(self, number: int) -> None:
        with self.lock:
            self._broadcasts[number] += 1
            self._state_is_stale = True

    def drop_broadcast(self, number: int) -> None:
        with self.lock:
            if self._broadcasts.pop(number, None) is not None and self._engine:
                call(self.engine.publish, broadcast.published_name(number), None)
                self._state_is_stale = True

    def _drop_unused_broadcasts(self) -> None:
        while self.unused_broadcasts:
            self.drop_broadcast(self.unused_broadcasts.pop())

    def run(self, action: Callable[..., T], site: _engine.Site, *args: Any) -> T:
        """Runs an action of a Node with this thread's properties, and merges what it added to accumulators."""
        engine = self.engine
        with self.lock:
            self._drop_unused_broadcasts()
            if self._state_is_stale:
                state = imports.is_installed(), self._task_cpus, self.files.listing(), self._broadcasts
                call(engine.set_task_state, marshal.dumps(state))
                self._state_is_stale = False
        try:
            return call(action, site, self.properties.values, *args)
        finally:
            if self._engine:
                call(accumulators.merge_updates, engine.take_updates)
