"""Checks that each folder under src/ includes only the folders below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ("base", "record", "io", "store", "graph", "sched", "exec", "cluster", "driver", "cli")
ALLOWED = {layer: set(LAYERS[: i + 1]) for i, layer in enumerate(LAYERS)}
# The scheduler decides and never acts, so that tests and the simulator can drive it.
ALLOWED["sched"] = {"base", "graph", "sched"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)/')


def violations(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*")):
        if path.suffix not in {".c", ".cpp", ".h"}:
            continue
        layer = path.relative_to(source).parts[0]
        if layer not in ALLOWED:
            yield f"{path}: is in none of the layers {', '.join(LAYERS)}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and match[1] in {*LAYERS, ".."} - ALLOWED[layer]:
                yield f"{path}:{number}: {layer} may not include from {match[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or 0)
