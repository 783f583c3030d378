"""Lines on stderr, in the form and at the level of the engine's log."""

from __future__ import annotations

import sys

from vonk.errors import PySparkValueError

LEVELS = ("OFF", "FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE", "ALL")
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}
_shown = LEVELS.index("WARN")


def set_level(level: str) -> None:
    global _shown
    if level.upper() not in LEVELS:
        raise PySparkValueError(f"the log level {level!r} is not one of {', '.join(LEVELS)}")
    _shown = LEVELS.index(level.upper())


def write(level: str, message: str) -> None:
    if LEVELS.index(level) <= _shown:
        label = "warning: " if level == "WARN" else ""
        print(f"vonk: {label}{message.translate(_ESCAPES)}", file=sys.stderr)
