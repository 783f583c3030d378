"""The methods of SparkContext that label, run and cancel jobs. Labels belong to the thread that sets them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from vonk.application import call
from vonk.errors import PySparkValueError
from vonk.status import StatusTracker

if TYPE_CHECKING:
    from vonk.context import SparkContext
    from vonk.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")


def runJob(
    self: SparkContext,
    rdd: RDD[T],
    partitionFunc: Callable[[Iterator[T]], Iterable[U]],
    partitions: Sequence[int] | None = None,
    allowLocal: bool = False,
) -> list[U]:
    """The items of `partitionFunc(records)` for these partitions, in this order; with None, for all."""
    return rdd.mapPartitions(partitionFunc)._collect(None if partitions is None else list(partitions))


def setLocalProperty(self: SparkContext, key: str, value: str | None) -> None:
    """Sets a property that this thread's jobs and their tasks can read. None removes it."""
    properties = self._application.properties.values
    if value is None:
        properties.pop(key, None)
    else:
        properties[key] = str(value)


def getLocalProperty(self: SparkContext, key: str) -> str | None:
    """A property of this thread, or None."""
    return self._application.properties.values.get(key)


def setJobDescription(self: SparkContext, value: str | None) -> None:
    """Describes this thread's next jobs in the event log."""
    self.setLocalProperty("spark.job.description", value)


def setInterruptOnCancel(self: SparkContext, interruptOnCancel: bool) -> None:
    """Sets the property `spark.job.interruptOnCancel` for this thread's next jobs."""
    self.setLocalProperty("spark.job.interruptOnCancel", "true" if interruptOnCancel else "false")


def setJobGroup(self: SparkContext, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
    """Puts this thread's next jobs in a group, for `cancelJobGroup` and the status tracker."""
    self.setLocalProperty("spark.jobGroup.id", groupId)
    self.setJobDescription(description)
    self.setInterruptOnCancel(interruptOnCancel)


def _valid(tag: str) -> str:
    if not tag or "," in tag:
        raise PySparkValueError(f"a job tag cannot be empty or hold a comma: {tag!r}")
    return tag


def _set_tags(sc: SparkContext, tags: set[str]) -> None:
    sc.setLocalProperty("spark.job.tags", ",".join(sorted(tags)) or None)


def getJobTags(self: SparkContext) -> set[str]:
    """The tags of this thread's next jobs."""
    return set((self.getLocalProperty("spark.job.tags") or "").split(",")) - {""}


def addJobTag(self: SparkContext, tag: str) -> None:
    """Tags this thread's next jobs, for `cancelJobsWithTag`."""
    _set_tags(self, self.getJobTags() | {_valid(tag)})


def removeJobTag(self: SparkContext, tag: str) -> None:
    """Takes one tag away, if this thread has it."""
    _set_tags(self, self.getJobTags() - {_valid(tag)})


def clearJobTags(self: SparkContext) -> None:
    """Takes all of this thread's tags away."""
    _set_tags(self, set())


def cancelJobGroup(self: SparkContext, groupId: str) -> None:
    """Fails the running jobs of a group."""
    call(self._application.engine.cancel_group, groupId)


def cancelJobsWithTag(self: SparkContext, tag: str) -> None:
    """Fails the running jobs that have a tag."""
    call(self._application.engine.cancel_tag, _valid(tag))


def cancelAllJobs(self: SparkContext) -> None:
    """Fails all running jobs."""
    call(self._application.engine.cancel_all)


def statusTracker(self: SparkContext) -> StatusTracker:
    """An object that reports on jobs and stages."""
    return StatusTracker(self._application)
