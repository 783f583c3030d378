"""Tells the user's frames from this package's."""

from __future__ import annotations

import os
import sys
from types import FrameType, TracebackType

_PACKAGE = os.path.dirname(__file__) + os.sep


def is_ours(filename: str) -> bool:
    return filename.startswith(_PACKAGE) or "/cloudpickle/cloudpickle" in filename


def call_site() -> tuple[str, str, int]:
    """The method of ours that the program called, and the file and line of that call."""
    frame: FrameType = sys._getframe(1)
    word = "call"
    while is_ours(frame.f_code.co_filename) and frame.f_back:
        word = frame.f_code.co_name
        frame = frame.f_back
    return word, frame.f_code.co_filename, frame.f_lineno


def without_ours(trace: TracebackType | None) -> TracebackType | None:
    """A copy of a traceback that has only the user's frames."""
    entries = []
    while trace:
        if not is_ours(trace.tb_frame.f_code.co_filename):
            entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        trace = TracebackType(trace, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return trace
