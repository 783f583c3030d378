"""Runs several programs on one case, in turns, and checks that their answers agree."""

import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from answers import agree
from inputs import BUILD, Case, input_file
from process import Command, Run, measure

T = TypeVar("T")


@dataclass(frozen=True)
class Entrant:
    command: Command  # without its inputs and output
    sample_memory: bool = False
    may_fail: bool = False
    lose_executor_after_s: float = 0


@dataclass(frozen=True)
class Result:
    seconds: float  # the median run
    peak_bytes: int  # the worst run
    peak_own_bytes: int


def vonk(case: Case, budget_mib: int = 0) -> Entrant:
    budget = ["--conf", f"vonk.memory={budget_mib}m"] if budget_mib else []
    return Entrant([BUILD / "examples" / case.workload, *budget], sample_memory=bool(budget))


def vonk_on(case: Case, master: str, parallelism: int, lose_executor_after_s: float = 0) -> Entrant:
    options = ["--master", master, "--conf", f"spark.default.parallelism={parallelism}"]
    return Entrant([BUILD / "examples" / case.workload, *options], lose_executor_after_s=lose_executor_after_s)


def vonk_over_tcp(case: Case, parallelism: int) -> Entrant:
    program: Command = [BUILD / "examples" / case.workload, "--conf", f"spark.default.parallelism={parallelism}"]
    return Entrant([Path(__file__).with_name("over_tcp.sh"), BUILD / "vonk", *program])


def peer(name: str, case: Case, budget_mib: int = 0) -> Entrant:
    budget = ["--memory-limit", f"{budget_mib}MiB"] if budget_mib else []
    script = Path(__file__).with_name(f"peer_{name.lower()}.py")
    return Entrant([sys.executable, script, *budget, case.workload], may_fail=bool(budget))


def in_child(function: Callable[..., T], *arguments: object) -> T:
    """Keeps this process small, since the programs that it starts inherit its peak memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def reason_in(traceback: str) -> str:
    return next((line for line in traceback.splitlines() if "Error" in line), traceback)


def summarise(runs: list[Run]) -> Result:
    seconds = statistics.median(run.seconds for run in runs)
    return Result(seconds, max(run.peak_bytes for run in runs), max(run.peak_own_bytes for run in runs))


def race(case: Case, entrants: dict[str, Entrant], megabytes: int, rounds: int, data: Path) -> dict[str, Result]:
    """Leaves out an entrant that may fail and does. The first round warms the page cache and is only checked."""
    inputs = [in_child(input_file, shape, megabytes, data) for shape in case.shapes]
    runs: dict[str, list[Run]] = {name: [] for name in entrants}
    for turn in range(rounds + 1):
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            outputs = {name: Path(scratch, str(i), "output") for i, name in enumerate(runs)}
            first = next(iter(outputs))
            for name, output in outputs.items():
                output.parent.mkdir()
                entrant = entrants[name]
                run = measure([*entrant.command, *inputs, output], entrant.sample_memory, entrant.lose_executor_after_s)
                if entrant.lose_executor_after_s and "was lost" not in run.printed:
                    print(f"{case.workload} lost no executor in one run", file=sys.stderr)
                if run.status and not entrants[name].may_fail:
                    sys.exit(f"{name} failed on {case.workload} ({case.summary}):\n{run.printed}")
                if run.status:
                    print(f"{name} gave up on {case.workload}: {reason_in(run.printed)}", file=sys.stderr)
                    del runs[name]
                elif turn:
                    runs[name].append(run)
                    shutil.rmtree(output.parent)  # or the next program would wait for it to reach the disk
                elif name != first and not in_child(agree, case.workload, outputs[first], output):
                    sys.exit(f"{first} and {name} disagree on {case.workload} ({case.summary})")
    return {name: summarise(timed) for name, timed in runs.items()}
