"""The `vonk` command puts this folder first on PYTHONPATH, so each Python process that it starts begins here."""

import os
import sys


def _make_pyspark_mean_vonk() -> None:
    from importlib.machinery import SourceFileLoader

    # By path, because importing the package would slow down processes that never use it.
    here = os.path.dirname(__file__)
    loader = SourceFileLoader("_vonk_imports", os.path.join(os.path.dirname(here), "imports.py"))
    names = {"__name__": loader.name, "__file__": loader.path}
    exec(loader.get_code(loader.name) or "", names)
    exec("install()", names)
    sys.path[:] = [entry for entry in sys.path if entry != here]


def _run_the_hidden_one() -> None:
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


_make_pyspark_mean_vonk()
_run_the_hidden_one()
