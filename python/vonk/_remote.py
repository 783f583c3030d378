"""A worker that `vonk executor` starts, perhaps on a host that shares no disk with the driver."""

from __future__ import annotations

import marshal
import os
import sys

from vonk import _worker, files, interpreters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def work(description: str, folder: str) -> NoReturn:
    """`description` is the driver's `_worker.description`, and `folder` is the application's on this host."""
    version, task_cpus, *drivers_path = description.split("\n")
    if version != interpreters.VERSION:
        sys.exit(f"vonk: the driver runs {version}, and this is {interpreters.VERSION} ({sys.executable})")
    files.keep_in(os.path.join(folder, "files"))
    # The script's folder comes first if it is here, but this host's libraries go before the driver's.
    added = [entry for entry in drivers_path if entry not in sys.path and os.path.exists(entry)]
    first = [entry for entry in added if entry == drivers_path[0]]
    environment = {"OMP_NUM_THREADS": task_cpus, **os.environ}
    _worker.work(b"-", marshal.dumps((environment, first + sys.path + added[len(first) :], [""])))
