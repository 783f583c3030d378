"""Added files, modules and archives. Their bytes reach the workers through the engine."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from vonk import log
from vonk.errors import JobError, PySparkRuntimeError
from vonk.taskcontext import running_task

if TYPE_CHECKING:
    from vonk._engine import Task
    from vonk.packing import ReadObjects

Kind = Literal["file", "python", "archive"]
# The folder, and for each entry its name there, how its bytes are packed, and whether it goes on sys.path.
Listing = tuple[str, list[tuple[str, str, bool]]]

_IMPORTABLE = (".zip", ".egg", ".jar", ".whl")
_worker_folder = ""
_host_folder = ""


class SparkFiles:
    """Finds what `SparkContext.addFile` and its relatives added, on the driver or in a task."""

    @classmethod
    def get(cls, filename: str) -> str:
        """The absolute path of an added file."""
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))

    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds them all."""
        if running_task():
            return _worker_folder
        from vonk.context import SparkContext

        if SparkContext._active_spark_context is None:
            raise PySparkRuntimeError("SparkFiles needs a running SparkContext")
        return SparkContext._active_spark_context._application.files_folder()


def _make_private(folder: str) -> None:
    os.makedirs(folder, 0o700, exist_ok=True)
    if os.lstat(folder).st_uid != os.getuid():
        raise PySparkRuntimeError(f"the folder for added files, {folder}, belongs to another user")


def _install(listing: Listing, fetch: Callable[[str], bytes | None]) -> None:
    """Unpacks the entries that this host lacks, and makes modules importable."""
    from vonk import packing

    folder, entries = listing
    _make_private(folder)
    paths = [folder]
    for name, form, is_importable in entries:
        target = os.path.join(folder, name)
        if not os.path.lexists(target):
            packing.unpack(fetch(f"file.{name}") or b"", form, target)
        if is_importable:
            paths.append(target)
    sys.path[1:1] = [path for path in paths if path not in sys.path]
    importlib.invalidate_caches()


def keep_in(folder: str) -> None:
    """In a worker that may be on another host, where the driver's folder means nothing."""
    global _host_folder
    _host_folder = folder


def receive(task: Task, listing: Listing) -> None:
    """In a worker, before a task."""
    global _worker_folder
    _worker_folder = _host_folder or listing[0]
    if listing[1]:
        _install((_worker_folder, listing[1]), task.fetch)


class AddedFiles:
    """The driver's record of what was added. The folder is made only when it is first needed."""

    def __init__(self, parent: str) -> None:
        self._folder = os.path.join(os.path.abspath(parent), f"vonk-files-{os.urandom(12).hex()}")
        self._entries: list[tuple[str, str, bool]] = []
        self._sources: dict[str, str] = {}
        self.file_uris: list[str] = []
        self.archive_uris: list[str] = []

    def folder(self) -> str:
        _make_private(self._folder)
        return self._folder

    def listing(self) -> Listing:
        return self._folder, self._entries

    def add(
        self, path: str, kind: Kind, recursive: bool, publish: Callable[[str, bytes], None], read: ReadObjects
    ) -> None:
        from vonk import packing

        source, alias = path, ""
        if kind == "archive" and "#" in path and not os.path.exists(path):
            source, _, alias = path.rpartition("#")
        uri = packing.uri_of(source)
        name = os.path.basename(alias or packing.name_of(uri))
        if name in self._sources:
            if self._sources[name] != uri:
                raise JobError(f"cannot add {path}: the name {name} is taken by {self._sources[name]}")
            log.write("WARN", f"{path} was added before; the first copy stays")
            return
        try:
            data, form = packing.pack(uri, kind == "archive", recursive, read)
            entry = name, form, kind == "python" and name.lower().endswith(_IMPORTABLE)
            _install((self._folder, [entry]), lambda _: data)
        except packing.FAILURES as error:
            raise JobError(f"cannot add {path}: {error}") from None
        publish(f"file.{name}", data)
        self._entries.append(entry)
        self._sources[name] = uri
        (self.archive_uris if kind == "archive" else self.file_uris).append(uri)

    def remove(self) -> None:
        if os.path.isdir(self._folder):
            import shutil

            shutil.rmtree(self._folder, ignore_errors=True)
        for path in [path for path in sys.path if str(path).startswith(self._folder)]:
            with contextlib.suppress(ValueError):
                sys.path.remove(path)
