"""Keeps the cyclic collector out of a task's way.

At its usual pace it triples the cost of building many lists. So it rests until memory has grown, and goes back to that
pace only in a task that is seen to leave cycles behind.
"""

from __future__ import annotations

import gc
import mmap

_USUAL = gc.get_threshold()
_RESTING = 1_000_000  # not off, for the sake of a function that never returns to the engine
_SLACK_BYTES = 32 << 20
_limit_bytes = _SLACK_BYTES
_collected_in_task = False


def _private_bytes() -> int:
    with open("/proc/self/statm", "rb", buffering=0) as file:
        _, resident, shared, *_ = file.read(200).split()
    return (int(resident) - int(shared)) * mmap.PAGESIZE


def rest() -> None:
    global _collected_in_task
    _collected_in_task = False
    gc.set_threshold(_RESTING)


def watch() -> None:
    global _limit_bytes, _collected_in_task
    if gc.get_threshold()[0] != _RESTING or _private_bytes() < _limit_bytes:
        return
    # What the first collection finds may be left from earlier tasks.
    if gc.collect() and _collected_in_task:
        gc.set_threshold(*_USUAL)
    _collected_in_task = True
    _limit_bytes = _private_bytes() * 5 // 4 + _SLACK_BYTES
