"""The Python side of `vonk submit SCRIPT.py` and `vonk shell`."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from vonk import interpreters
from vonk.conf import submitted_settings
from vonk.errors import JobError, PySparkException
from vonk.paths import local_path
from vonk.tracebacks import is_ours, without_ours


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Our frames say nothing about an error that we raised on purpose, and the launcher's nothing about any."""
    while trace and is_ours(trace.tb_frame.f_code.co_filename):
        trace = trace.tb_next
    if isinstance(error, JobError | PySparkException | KeyboardInterrupt):
        trace = without_ours(trace)
    sys.__excepthook__(kind, error.with_traceback(trace), trace)


def _py_file_paths() -> list[str]:
    """A script imports its --py-files before it has a context."""
    named = submitted_settings().get("spark.submit.pyFiles", "").split(",")
    paths = [os.path.abspath(local_path(name)) for name in named if name.startswith("file:") or os.path.exists(name)]
    return [os.path.dirname(path) if path.endswith(".py") else path for path in paths]


def run_script(path: str, arguments: list[str]) -> None:
    sys.excepthook = _report
    sys.argv[:] = path, *arguments
    sys.path[:] = [os.path.dirname(os.path.realpath(path)), *_py_file_paths(), *sys.path]
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print(f"vonk: cannot read {path}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
    __import__("pyspark")
    script, path = ModuleType("__main__"), os.path.abspath(path)
    loader = SourceFileLoader("__main__", path)
    vars(script).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
    sys.modules["__main__"] = script
    exec(compile(source, path, "exec", dont_inherit=True), vars(script))


def run_shell(startup: str) -> None:
    import shlex

    front = os.environ.get("PYSPARK_DRIVER_PYTHON", "")
    options = shlex.split(os.environ.get("PYSPARK_DRIVER_PYTHON_OPTS", ""))
    os.environ["PYTHONSTARTUP"] = startup
    if not front or os.path.basename(front).startswith("python"):
        # With -i it reads the start-up file even if its input is no terminal.
        front, options = interpreters.for_driver() or sys.executable, ["-q", "-i", *options]
    try:
        os.execvp(front, [front, *options])
    except OSError as error:
        sys.exit(f"vonk: cannot run PYSPARK_DRIVER_PYTHON={front}: {error.strerror}")
