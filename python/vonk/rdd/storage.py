"""The methods of RDD that keep its partitions, and those that describe it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from vonk.application import call
from vonk.errors import JobError
from vonk.storagelevel import StorageLevel

if TYPE_CHECKING:
    from vonk import _engine
    from vonk.rdd import RDD

T = TypeVar("T")

_LINEAGE_LINE = r"(?m)^(?P<margin>[^R]*)RDD(?=\[(?P<id>\d+)\] at (?P<call>\S+))"

# Spark's names for the RDDs that these calls make. Any other is a PythonRDD.
_CLASSES = {
    "parallelize": "ParallelCollectionRDD",
    "emptyRDD": "EmptyRDD",
    "textFile": "HadoopRDD",
    "union": "UnionRDD",
    "cartesian": "CartesianRDD",
    "coalesce": "CoalescedRDD",
}


def _set_level(rdd: RDD[Any], level: StorageLevel) -> None:
    place: Literal["memory", "disk"] | None = "memory" if level.useMemory else "disk" if level.useDisk else None
    with rdd.ctx._application.lock:
        rdd._plan.capture()
        rdd._plan.level = place
        if rdd._plan.node:
            call(rdd._plan.node.persist, place)
        rdd._level = level


def persist(self: RDD[T], storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> RDD[T]:
    """Keeps each partition once it is computed. What does not fit in memory goes to disk, at any level."""
    if not isinstance(storageLevel, StorageLevel):
        raise TypeError(f"persist takes a StorageLevel, not {type(storageLevel).__name__}")
    if self._level not in (StorageLevel.NONE, storageLevel):
        raise JobError(f"Cannot change storage level of an RDD from {self._level}: call unpersist first")
    _set_level(self, storageLevel)
    self.is_cached = True
    return self


def cache(self: RDD[T]) -> RDD[T]:
    """`persist` in memory."""
    return self.persist()


def unpersist(self: RDD[T], blocking: bool = False) -> RDD[T]:
    """Frees the kept partitions. They are computed again when they are needed."""
    if self.is_cached:
        _set_level(self, StorageLevel.NONE)
    self.is_cached = False
    return self


def getStorageLevel(self: RDD[T]) -> StorageLevel:
    """The level given to `persist`, or StorageLevel.NONE."""
    return self._level


def checkpoint(self: RDD[T]) -> None:
    """After the next action that uses this RDD, saves it in the checkpoint folder and forgets its lineage."""
    if self.ctx.getCheckpointDir() is None:
        raise JobError("Checkpoint directory has not been set: call SparkContext.setCheckpointDir first")
    call(self._node().checkpoint)
    self.is_checkpointed = True


def localCheckpoint(self: RDD[T]) -> None:
    """Keeps the partitions in memory or on disk. The lineage stays, so that a lost one can be computed again."""
    if not self._is_local_checkpoint:
        self.persist(self._level if self.is_cached else StorageLevel.MEMORY_AND_DISK)
        self._is_local_checkpoint = True
        self.ctx._application.awaiting_local_checkpoint.add(self.id())


def isLocallyCheckpointed(self: RDD[T]) -> bool:
    """Whether `localCheckpoint` was called."""
    return self._is_local_checkpoint


def isCheckpointed(self: RDD[T]) -> bool:
    """Whether a checkpoint of either kind has been made."""
    if self._is_local_checkpoint:
        return self.id() not in self.ctx._application.awaiting_local_checkpoint
    return self.getCheckpointFile() is not None


def getCheckpointFile(self: RDD[T]) -> str | None:
    """The folder of its checkpoint, once that has been written."""
    path = call(self._plan.node.checkpoint_path) if self._plan.node else None
    return f"file:{path}" if path and path.startswith("/") else path


def cleanShuffleDependencies(self: RDD[T], blocking: bool = False) -> None:
    """Frees the output of the shuffles behind this RDD. What is needed again is computed again."""
    call(self._node().forget_shuffles)


def class_name(call_name: str) -> str:
    return _CLASSES.get(call_name, "PythonRDD")


def lineage_ids(node: _engine.Node) -> list[int]:
    return [int(line["id"]) for line in re.finditer(_LINEAGE_LINE, call(node.lineage, False))]


def toDebugString(self: RDD[T]) -> bytes:
    """The lineage as UTF-8, an RDD a line, indented further behind each shuffle."""

    def with_class(line: re.Match[str]) -> str:
        name = f"{self._name} " if self._name and line.start() == 0 else ""
        return line["margin"] + name + class_name(line["call"])

    return re.sub(_LINEAGE_LINE, with_class, call(self._node().lineage, False)).encode()


def draw(self: RDD[T]) -> str:
    """The lineage as a picture, which is how a notebook shows an RDD."""
    import html
    import subprocess

    graph = call(self._node().lineage, True).encode()
    try:
        picture = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, check=True, timeout=20).stdout
    except (OSError, subprocess.SubprocessError):
        text = html.escape(toDebugString(self).decode())
        return f"<pre>{text}</pre><p>With Graphviz's <code>dot</code> installed, this is a picture.</p>"
    return picture[picture.index(b"<svg") :].decode(errors="replace")
