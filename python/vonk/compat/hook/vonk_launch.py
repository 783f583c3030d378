"""What the command runs: `shell`, or `submit SCRIPT ARGUMENTS...`. `run` is `submit` once the interpreter is chosen.
`vonk executor` starts workers with `executor`, which becomes `work` in the same way.

This is a script, because `python -m` would put the user's folder on sys.path.
"""

import os
import sys

from vonk import _engine, interpreters


def main(launcher: str, mode: str, *words: str) -> None:
    hook = os.path.dirname(launcher)
    sys.path[:] = [entry for entry in sys.path if entry != os.path.realpath(hook)]
    if mode == "executor" and (other := interpreters.other_python("PYSPARK_PYTHON")):
        os.execv(other[0], [other[0], launcher, "work", *words])
    if mode in ("executor", "work"):
        from vonk import _remote

        _remote.work(*words)
    if mode == "submit" and (python := interpreters.for_driver()):
        os.execv(python, [python, launcher, "run", *words])
    if mode != "shell":
        _engine.start_workers()  # they load while this process does
    from vonk import launch

    if mode == "shell":
        launch.run_shell(os.path.join(hook, "vonk_shell.py"))
    else:
        launch.run_script(words[0], list(words[1:]))


main(*sys.argv)
