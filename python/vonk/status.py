"""StatusTracker."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vonk.application import Application


class SparkJobInfo(NamedTuple):
    """A job, whose status is RUNNING, SUCCEEDED or FAILED."""

    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    """The latest attempt of a stage."""

    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class StatusTracker:
    """Reports on the running jobs and the last 1,000 others. `SparkContext.statusTracker` gives one."""

    def __init__(self, application: Application) -> None:
        self._application = application

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The jobs of a group, newest first; with None, those without a group."""
        return sorted((job[0] for job in self._application.engine.jobs() if job[1] == jobGroup), reverse=True)

    def getActiveJobsIds(self) -> list[int]:
        """The jobs that are running, in order."""
        return sorted(job[0] for job in self._application.engine.jobs() if job[2] == "RUNNING")

    def getActiveStageIds(self) -> list[int]:
        """The stages that are running, in order."""
        return sorted(stage[0] for stage in self._application.engine.stages() if stage[7])

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        """None for a job that is unknown or long past."""
        jobs = self._application.engine.jobs()
        return next((SparkJobInfo(jobId, stages, status) for id_, _, status, stages in jobs if id_ == jobId), None)

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        """None for a stage that is unknown or long past."""
        attempts = [SparkStageInfo(*stage[:7]) for stage in self._application.engine.stages() if stage[0] == stageId]
        return max(attempts, default=None)
