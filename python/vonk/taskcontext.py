"""What a task can learn about itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vonk.errors import PySparkRuntimeError, PySparkTypeError

if TYPE_CHECKING:
    from vonk._engine import Task

_running: TaskContext | None = None
task_cpus = 1


class TaskContext:
    """Facts about the running task. Ask `TaskContext.get()` for it."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context; None on the driver."""
        return _running

    def partitionId(self) -> int:
        """The partition that this task computes."""
        return self._task.partition

    def stageId(self) -> int:
        """The stage that it belongs to."""
        return self._task.stage_id

    def attemptNumber(self) -> int:
        """0 for the first try at this partition, 1 for the second, and so on."""
        return self._task.attempt

    def taskAttemptId(self) -> int:
        """A number that no other try of any task in this context has."""
        return self._task.id

    def getLocalProperty(self, key: str) -> str | None:
        """A local property of the thread that started the job."""
        return self._task.properties.get(key)

    def cpus(self) -> int:
        """The cores that it may use: `spark.task.cpus`."""
        return task_cpus

    def resources(self) -> dict[str, Any]:
        """Always empty: vonk schedules only cores."""
        return {}


class BarrierTaskInfo:
    """Where one task of a barrier stage runs."""

    def __init__(self, address: str) -> None:
        self.address = address


class BarrierTaskContext(TaskContext):
    """The context of a task in a barrier stage, all of whose tasks run at the same time."""

    @classmethod
    def get(cls) -> BarrierTaskContext:
        """The running task's context. Outside a barrier stage this is an error."""
        if not isinstance(_running, BarrierTaskContext):
            raise PySparkRuntimeError("this is not a task of a barrier stage: use rdd.barrier().mapPartitions")
        return _running

    def barrier(self) -> None:
        """Waits until every task of the stage has made this call."""
        self._task.all_gather(b"")

    def allGather(self, message: str = "") -> list[str]:
        """Like `barrier`, and returns every task's message in partition order."""
        if not isinstance(message, str):
            raise PySparkTypeError(f"allGather takes a str, not {type(message).__name__}")
        return [reply.decode() for reply in self._task.all_gather(message.encode())]

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        """One for each partition, in order: its executor's HOST:PORT, or localhost:0 under a local master."""
        return [BarrierTaskInfo(address) for address in self._task.places().split(",")[:-1]]


def enter(task: Task) -> None:
    global _running
    _running = BarrierTaskContext(task) if task.is_barrier else TaskContext(task)


def leave() -> None:
    global _running
    _running = None


def running_task() -> Task | None:
    return _running._task if _running else None
