"""A worker that `vonk executor` starts, perhaps on a host that shares no disk with the driver."""

from __future__ import annotations

import marshal
import os
import sys

from vonk import _worker, files, interpreters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def work(described_in: str, folder: str) -> NoReturn:
    """Gets the descriptor of a file with the driver's `_worker.description`, and the application's folder here."""
    with open(int(described_in)) as file:
        version, _, facts = file.read().rpartition("\n")
    if version != interpreters.VERSION:
        sys.exit(f"vonk: the driver runs {version}, and this is {interpreters.VERSION} ({sys.executable})")
    task_cpus, drivers_path, arguments = marshal.loads(bytes.fromhex(facts))
    files.keep_in(os.path.join(folder, "files"))
    # The script's folder comes first if it is here, but this host's libraries go before the driver's.
    added = [entry for entry in drivers_path if entry not in sys.path and os.path.exists(entry)]
    first = [entry for entry in added if entry == drivers_path[0]]
    environment = {"OMP_NUM_THREADS": task_cpus, **os.environ}
    _worker.work(b"-", marshal.dumps((environment, first + sys.path + added[len(first) :], arguments)))
