"""Runs several programs on one case, in turns, and checks that their answers agree."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from answers import Answer, answer
from inputs import Case, input_file, warm
from process import Command, Run, measure

T = TypeVar("T")
PEERS = Path(__file__).with_name("peers")
ENOUGH_SECONDS = 2.5  # a program that has run this long in all gets no further turn
LEAST_PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class Entrant:
    command: Command  # without its inputs and output
    sample_memory: bool = False
    may_fail: bool = False
    lose_executor_after_s: float = 0
    rival: str = ""  # an earlier entrant: this one is stopped after --patience times that one's time


@dataclass(frozen=True)
class Result:
    runs: list[Run]
    stopped: bool = False

    @property
    def seconds(self) -> float:
        return statistics.median_low(run.seconds for run in self.runs)

    @property
    def time(self) -> str:
        return f"over {self.seconds:.1f} s" if self.stopped else f"{self.seconds:.3f} s"

    @property
    def peak_bytes(self) -> int:
        return max(run.peak_bytes for run in self.runs)

    @property
    def peak_own_bytes(self) -> int:
        return max(run.peak_own_bytes for run in self.runs)


def vonk(case: Case, *settings: str) -> Command:
    return [case.program, *(word for setting in settings for word in ("--conf", setting))]


def peer(name: str, case: Case, *options: str) -> Command:
    return [sys.executable, PEERS / f"on_{name.lower()}.py", *options, case.workload]


def in_child(function: Callable[..., T], *arguments: object) -> T:
    """Keeps this process small, since the programs that it starts inherit its peak memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def warm_inputs(case: Case, megabytes: int, data: Path) -> list[Path]:
    paths = [in_child(input_file, shape, megabytes, data) for shape in case.shapes]
    for path in paths:
        warm(path)
    return paths


def reason_in(traceback: str) -> str:
    return next((line for line in traceback.splitlines() if "Error" in line), traceback)


def run_once(
    case: Case, entrant: Entrant, inputs: list[Path], check: bool, limit_s: float = 0
) -> tuple[Run, Answer | None]:
    """The output goes at once, or the next program would wait for it to reach the disk."""
    with tempfile.TemporaryDirectory(dir=inputs[0].parent) as scratch:
        output = Path(scratch, "output")
        command = [*entrant.command, *inputs, output]
        run = measure(command, entrant.sample_memory, entrant.lose_executor_after_s, stop_after_s=limit_s)
        if entrant.lose_executor_after_s and "was lost" not in run.printed:
            print(f"{case.workload} lost no executor in one run", file=sys.stderr)
        return run, in_child(answer, case.workload, output) if check and not run.status else None


def race(case: Case, entrants: dict[str, Entrant], args: argparse.Namespace, megabytes: int = 0) -> dict[str, Result]:
    """Every run is timed, and each entrant's first is also checked. Leaves out an entrant that may fail and does."""
    inputs = warm_inputs(case, megabytes or args.megabytes, args.data)
    results = {name: Result([]) for name in entrants}
    first, expected = next(iter(entrants)), None
    for turn in range(args.runs):
        for name, result in list(results.items()):
            entrant, limit_s = entrants[name], 0.0
            if result.stopped or sum(run.seconds for run in result.runs) >= ENOUGH_SECONDS:
                continue
            if entrant.rival and not turn:
                limit_s = max(args.patience * results[entrant.rival].seconds, LEAST_PATIENCE_SECONDS)
            run, given = run_once(case, entrant, inputs, not turn and len(entrants) > 1, limit_s)
            expected = expected or given
            if given and expected and not given.matches(expected):
                sys.exit(f"{first} and {name} disagree on {case.label}")
            if not run.status:
                result.runs.append(run)
            elif 0 < limit_s <= run.seconds:
                results[name] = Result([run], stopped=True)
            elif entrant.may_fail:
                print(f"{name} gave up on {case.workload}: {reason_in(run.printed)}", file=sys.stderr)
                del results[name]
            else:
                sys.exit(f"{name} failed on {case.label}:\n{run.printed}")
    return results
