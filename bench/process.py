"""Runs a program, and measures its time and memory from outside."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
SAMPLE_INTERVAL_S = 0.002
LONGEST_SAMPLE_INTERVAL_S = 0.2
OWN_MEMORY = re.compile(r"^Rss(?:Anon|Shmem):\s+(\d+) kB", re.MULTILINE)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    status: int
    seconds: float
    peak_bytes: int  # all resident memory; never less than this process's own peak, which a child inherits
    peak_own_bytes: int  # RssAnon + RssShmem, which vonk.memory bounds; 0 unless sampled
    printed: str  # stdout and stderr


def sample_own_memory(pid: int, ended: threading.Event, samples: list[int]) -> None:
    """The kernel keeps no high-water mark that leaves out mapped files."""
    with suppress(OSError):
        while not ended.wait(SAMPLE_INTERVAL_S):
            status = Path(f"/proc/{pid}/status").read_text()
            samples.append(1024 * sum(map(int, OWN_MEMORY.findall(status))))


def children(pid: int) -> list[int]:
    found: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def resident_in_tree(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") + sum(map(resident_in_tree, children(pid)))
    except OSError:
        return 0


def sample_tree_memory(pid: int, ended: threading.Event, samples: list[int]) -> None:
    """Ever more seldom, so that a short program is seen and a long one is not slowed."""
    interval_s = SAMPLE_INTERVAL_S
    while not ended.wait(interval_s):
        samples.append(resident_in_tree(pid))
        interval_s = min(interval_s * 1.05, LONGEST_SAMPLE_INTERVAL_S)


def kill_a_child(pid: int, ended: threading.Event, after_s: float) -> None:
    if not ended.wait(after_s):
        with suppress(IndexError, OSError):
            os.kill(children(pid)[0], signal.SIGKILL)


def stop(pid: int, ended: threading.Event, after_s: float) -> None:
    if not ended.wait(after_s):
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def measure(
    command: Command,
    sample_memory: bool = False,
    kill_a_child_after_s: float = 0,
    sample_tree: bool = False,
    environment: dict[str, str] | None = None,
    stop_after_s: float = 0,
) -> Run:
    """With `sample_tree`, the peak is that of the program and all its descendants together."""
    samples, tree_samples = [0], [0]
    ended = threading.Event()
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed, env=environment)
        if sample_memory:
            threading.Thread(target=sample_own_memory, args=(child.pid, ended, samples), daemon=True).start()
        if sample_tree:
            threading.Thread(target=sample_tree_memory, args=(child.pid, ended, tree_samples), daemon=True).start()
        if kill_a_child_after_s:
            threading.Thread(target=kill_a_child, args=(child.pid, ended, kill_a_child_after_s), daemon=True).start()
        if stop_after_s:
            threading.Thread(target=stop, args=(child.pid, ended, stop_after_s), daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        peak_bytes = max(usage.ru_maxrss * 1024, *tree_samples)
        return Run(child.returncode, seconds, peak_bytes, max(samples), printed.read())


def run_or_exit(command: Command) -> Run:
    run = measure(command)
    if run.status:
        sys.exit(f"{command[0]} failed:\n{run.printed}")
    return run
