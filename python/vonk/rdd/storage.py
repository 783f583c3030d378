"""The methods of RDD that keep its partitions, and those that describe it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeVar

from vonk.application import call
from vonk.errors import JobError
from vonk.storagelevel import StorageLevel

if TYPE_CHECKING:
    from vonk.rdd import RDD

T = TypeVar("T")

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


def toDebugString(self: RDD[T]) -> bytes:
    """The lineage as UTF-8, an RDD a line, indented further behind each shuffle."""
    lines: list[str] = []
    previous_depth = 0
    for depth, number, partitions, site, is_kept in call(self._node().lineage):
        name = f"{self._name} " if self._name and not lines else ""
        start = f"({partitions}) " if not lines else f" +-({partitions}) " if depth > previous_depth else " |  "
        label = f"{name}{class_name(site.partition(' ')[0])}[{number}] at {site} [{'cached' if is_kept else ''}]"
        lines.append("    " * (depth - (depth > previous_depth)) + start + label)
        previous_depth = depth
    return "\n".join(lines).encode()
