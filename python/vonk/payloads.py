"""The bytes that carry functions to tasks: one pickle, or a run of pickled steps."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

_STEPS = b"S"


class _Capturing(threading.local):
    needs: list[object] | None = None


_capturing = _Capturing()


class Payload(NamedTuple):
    """Pickled objects, with the broadcasts that must outlive them."""

    data: bytes
    needs: list[object]
    ends: list[int]  # `data[: ends[i]]` is a payload of the first i + 1 steps


def note_need(broadcast: object) -> bool:
    """Ties a broadcast to the payload that this thread is making. False if it is making none."""
    if _capturing.needs is not None:
        _capturing.needs.append(broadcast)
    return _capturing.needs is not None


def _pack(header: bytes, objects: Sequence[Any]) -> Payload:
    from vonk.closures import dump_each  # cloudpickle is slow to import, and can load while the workers start

    file = BytesIO()
    file.write(header)
    needs: list[object] = []
    outer, _capturing.needs = _capturing.needs, needs
    try:
        ends = dump_each(objects, file)
    finally:
        _capturing.needs = outer
    return Payload(file.getvalue(), needs, ends)


def pack(obj: Any) -> Payload:
    return _pack(b"", [obj])


def pack_steps(steps: Sequence[Any]) -> Payload:
    """The steps share one memo, so that functions which share a variable on the driver also do in a task."""
    return _pack(_STEPS, steps)


def load(data: bytes) -> Any:
    if not data.startswith(_STEPS):
        return pickle.loads(data)
    file = BytesIO(data)
    file.seek(len(_STEPS))
    unpickler = pickle.Unpickler(file)
    steps = []
    while file.tell() < len(data):
        steps.append(unpickler.load())
    return steps
