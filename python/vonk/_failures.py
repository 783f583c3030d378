"""The message of a task that raised."""

from __future__ import annotations

import os
import traceback

from vonk.tracebacks import is_ours

_MOST_BYTES = 1480  # the engine adds the partition and the stage, and keeps 2,000 in all
_GAP = b"\n  [...]\n"


def _without_ours(report: traceback.TracebackException | None) -> None:
    while report:
        report.stack[:] = [frame for frame in report.stack if not is_ours(frame.filename)]
        report = report.__cause__ or report.__context__


def _shortened(text: bytes, most: int, front: int) -> bytes:
    return text if len(text) <= most else text[:front] + _GAP + text[front + len(_GAP) - most :]


def describe(error: BaseException, site: tuple[str, str, int] | None) -> bytes:
    """The user's traceback, and the line that made the failing step."""
    report = traceback.TracebackException.from_exception(error)
    _without_ours(report)
    parts = [part.replace("\0", "\\0").encode(errors="backslashreplace") for part in report.format()]
    # A huge message must not crowd out the frames, nor they its start.
    text = b"".join(_shortened(part, _MOST_BYTES // 2, _MOST_BYTES // 3) for part in parts)
    if site:
        text += f"in {site[0]} at {os.path.basename(site[1])}:{site[2]}".encode(errors="backslashreplace")
    return _shortened(text.rstrip(), _MOST_BYTES, _MOST_BYTES // 4)
