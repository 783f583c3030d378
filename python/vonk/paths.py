"""Checks the paths that programs pass."""

from __future__ import annotations

import os

from vonk.errors import refuse

PathLike = str | os.PathLike[str]
_OUR_SCHEMES = ("file", "s3", "s3a")


def _scheme(path: str) -> str:
    scheme, colon, _ = path.partition(":/")
    return scheme if colon and scheme.isalnum() and not os.path.exists(path) else "file"


def engine_path(path: PathLike) -> str:
    """The text of a path, or of several joined by commas, unless one is on a Hadoop file system."""
    text = os.fspath(path)
    for part in text.split(","):
        if _scheme(part) not in _OUR_SCHEMES:
            refuse(f"The {_scheme(part)}: file system of {part}", "Hadoop and the JVM")
    return text


def is_local(path: str) -> bool:
    return _scheme(path) == "file"


def local_path(path: PathLike) -> str:
    """A path or `file:` URI as a path on this host."""
    text = os.fspath(path)
    if not is_local(text):
        refuse(f"Using {text} in place of a local path", "Hadoop and the JVM")
    if not text.startswith("file:/"):
        return text
    return "/" + text.removeprefix("file:").removeprefix("//localhost/").lstrip("/")
