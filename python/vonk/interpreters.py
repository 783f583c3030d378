"""PYSPARK_PYTHON and PYSPARK_DRIVER_PYTHON, which are honoured when they name a Python that can run vonk."""

from __future__ import annotations

import os
import sys

VERSION = f"Python {sys.version_info[0]}.{sys.version_info[1]}"

_for_workers: tuple[str, list[str]] | None = None


def _is_this_one(path: str) -> bool:
    """Virtual environments share a binary, so the folder counts too."""
    folders = os.path.dirname(path) or ".", os.path.dirname(sys.executable)
    return os.path.samefile(path, sys.executable) and os.path.samefile(*folders)


def other_python(variable: str) -> tuple[str, list[str]] | None:
    """The interpreter that the variable names, and its sys.path; unless that is this one or is of no use."""
    name = os.environ.get(variable)
    if not name or name == sys.executable:
        return None
    import shutil
    import subprocess

    from vonk import log

    path = shutil.which(name)
    if path and _is_this_one(path):
        return None
    version = sys.version_info[:2]
    probe = f"import sys, vonk._hooks; print(*sys.path[1:], sep='\\n'); sys.exit(sys.version_info[:2] != {version})"
    try:
        if path:
            done = subprocess.run([path, "-c", probe], stdin=subprocess.DEVNULL, capture_output=True, check=True)
            if done.stdout:
                return os.path.abspath(path), os.fsdecode(done.stdout).splitlines()
    except (OSError, subprocess.CalledProcessError):
        pass
    wanted = f"Python {version[0]}.{version[1]} that can import vonk and cloudpickle"
    log.write("WARN", f"{variable}={name} is not a {wanted}; using {sys.executable}")
    os.environ[variable] = sys.executable
    return None


def for_driver() -> str | None:
    other = other_python("PYSPARK_DRIVER_PYTHON" if os.environ.get("PYSPARK_DRIVER_PYTHON") else "PYSPARK_PYTHON")
    return other[0] if other else None


def for_workers() -> tuple[str, list[str]]:
    """Chosen once, since one fork server lasts as long as the driver. The path is empty for the driver's own."""
    global _for_workers
    _for_workers = _for_workers or other_python("PYSPARK_PYTHON") or (sys.executable, [])
    return _for_workers


def worker_path() -> list[str]:
    """The driver's sys.path; for another interpreter, with its libraries in place of the driver's."""
    folders = [os.path.abspath(folder) for folder in sys.path if isinstance(folder, str)]
    if theirs := for_workers()[1]:
        libraries = tuple(os.path.join(prefix, sys.platlibdir, "") for prefix in (sys.prefix, sys.base_prefix))
        return [folder for folder in folders if not folder.startswith(libraries)] + theirs
    return folders
