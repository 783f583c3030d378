#!python
"""The `vonk` command of an installed package: it tells the real one, inside the package, which Python to use."""

import os
import signal
import sys
from importlib.util import find_spec

package = find_spec("vonk")
if not package or not package.origin:
    sys.exit(f"vonk: {sys.executable} cannot find the vonk package")
os.environ["VONK_PYTHON"] = sys.executable
command = os.path.join(os.path.dirname(package.origin), "bin", "vonk")
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(command, [command, *sys.argv[1:]])
