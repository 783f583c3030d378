"""PYSPARK_PYTHON and PYSPARK_DRIVER_PYTHON, which are honoured when they name a Python that can run vonk."""

from __future__ import annotations

import os
import sys

from vonk import log


def _is_this_one(path: str) -> bool:
    """Virtual environments share a binary, so the folder counts too."""
    folders = os.path.dirname(path) or ".", os.path.dirname(sys.executable)
    return os.path.samefile(path, sys.executable) and os.path.samefile(*folders)


def other_python(variable: str) -> str | None:
    """The interpreter that the variable names, unless that is this one or is of no use."""
    name = os.environ.get(variable)
    if not name or name == sys.executable:
        return None
    import shutil
    import subprocess

    path = shutil.which(name)
    if path and _is_this_one(path):
        return None
    probe = f"import sys, vonk._hooks; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    try:
        if path and not subprocess.run([path, "-c", probe], stdin=subprocess.DEVNULL, capture_output=True).returncode:
            return path
    except OSError:
        pass
    wanted = f"Python {sys.version_info.major}.{sys.version_info.minor} that can import vonk and cloudpickle"
    log.write("WARN", f"{variable}={name} is not a {wanted}; using {sys.executable}")
    os.environ[variable] = sys.executable
    return None
