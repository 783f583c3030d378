"""What the extension calls around each task. `_engine.pyi` describes each name."""

from __future__ import annotations

import marshal
import os
import sys
from typing import TYPE_CHECKING

import vonk.closures  # noqa: F401 (so that the fork server has loaded cloudpickle for every worker)
from vonk import accumulators, broadcast, files, taskcontext
from vonk.accumulators import take_updates
from vonk.compat import imports
from vonk.payloads import load
from vonk.resultiterable import ResultIterable
from vonk.row import Row

if TYPE_CHECKING:
    from vonk._engine import Task

__all__ = ["ResultIterable", "Row", "begin_task", "end_task", "load", "take_updates"]
_applied_state = b""


def begin_task(task: Task, state: bytes) -> None:
    global _applied_state
    taskcontext.enter(task)
    if state != _applied_state:
        answers_to_pyspark, taskcontext.task_cpus, added_files, live_broadcasts = marshal.loads(state)
        if answers_to_pyspark:
            imports.install()
        files.receive(task, added_files)
        broadcast.keep_only(live_broadcasts)
        _applied_state = state
    # An earlier task may have seeded it, and tasks on other workers alike.
    if generator := getattr(sys.modules.get("random"), "_inst", None):
        generator.seed(os.urandom(16))


def end_task() -> None:
    accumulators.forget_updates()
    taskcontext.leave()
