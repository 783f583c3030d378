"""How vonk's time and memory change with the input's size, the cores and the partitions."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from inputs import Case, chosen_cases
from process import MIB, Command
from race import Entrant, Result, race, run_once, vonk, warm_inputs
from tables import mib, row, table
from versus_peers import LARGE_FACTOR, measured

FEW_PARTITIONS, MANY_PARTITIONS = 2, 2000


def result_at(args: argparse.Namespace, case: Case, megabytes: int) -> Result:
    return measured.get((case, megabytes)) or race(case, {"vonk": Entrant(vonk(case))}, args, megabytes)["vonk"]


def sizes_table(args: argparse.Namespace, cases: list[Case]) -> None:
    sizes = (1, args.megabytes, args.megabytes * LARGE_FACTOR)
    columns = [f"{size} MB" for size in sizes] + ["Peak at 1 MB, at most"]
    columns += [f"{what} per MB at {size}" for what in ("Time", "Peak") for size in sizes[1:]]
    table("Scaling with the input", "Workload", *columns)
    for case in cases:
        tiny, *others = (result_at(args, case, size) for size in sizes)
        sized = list(zip(others, sizes[1:], strict=True))
        cells = [f"{tiny.seconds * 1000:.1f} ms", *(result.time for result in others), mib(tiny.peak_bytes)]
        cells += [f"{result.seconds * 1000 / size:.2f} ms" for result, size in sized]
        cells += [f"{result.peak_bytes / MIB / size:.2f} MiB" for result, size in sized]
        row(case.label, *cells)


def confined(cores: int, command: Command) -> Entrant:
    """The whole process, with the scheduler's thread, and not only its tasks."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    return Entrant(["taskset", "--cpu-list", ",".join(map(str, allowed)), *command])


def idle_shares(events: Iterable[str], wall_s: float, slots: int) -> tuple[float, float]:
    """By an event log: the share of the wall time with no task running, and that of the slots' time without one."""
    tasks = [event["Task Info"] for event in map(json.loads, events) if event["Event"] == "SparkListenerTaskEnd"]
    changes = sorted([(task["Launch Time"], 1) for task in tasks] + [(task["Finish Time"], -1) for task in tasks])
    running = before_ms = any_ms = slot_ms = 0
    for time_ms, change in changes:
        any_ms += min(running, 1) * (time_ms - before_ms)
        slot_ms += min(running, slots) * (time_ms - before_ms)
        running, before_ms = running + change, time_ms
    return max(0, 1 - any_ms / 1000 / wall_s), max(0, 1 - slot_ms / 1000 / wall_s / slots)


def logged_shares(case: Case, inputs: list[Path]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        logging = confined(2, vonk(case, "spark.eventLog.enabled=true", f"spark.eventLog.dir={folder}"))
        run, _ = run_once(case, logging, inputs, check=False)
        if run.status:
            sys.exit(f"vonk failed on {case.label}:\n{run.printed}")
        (log,) = Path(folder).iterdir()
        with log.open() as events:
            return idle_shares(events, run.seconds, 2)


def cores_table(args: argparse.Namespace, cases: list[Case]) -> None:
    counts = (FEW_PARTITIONS, MANY_PARTITIONS)
    columns = ["One core", "Two cores", "Speed-up", *(f"{count:,} partitions" for count in counts)]
    table(f"Scaling with cores and partitions, {args.megabytes} MB", "Workload", *columns, "Serial share", "Idle slots")
    for case in cases:
        entrants = {"one core": confined(1, vonk(case)), "two cores": confined(2, vonk(case))}
        entrants |= {f"{n} partitions": confined(2, vonk(case, f"spark.default.parallelism={n}")) for n in counts}
        one, two, few, many = race(case, entrants, args).values()
        inputs = warm_inputs(case, args.megabytes, args.data)
        shares = zip(*(logged_shares(case, inputs) for _ in two.runs), strict=True)
        cells = [one.time, two.time, f"{one.seconds / two.seconds:.2f}x", few.time, many.time]
        row(case.label, *cells, *(f"{statistics.median(share):.1%}" for share in shares))


def scaling_tables(args: argparse.Namespace) -> None:
    cases = chosen_cases(args, *args.families)
    if len(os.sched_getaffinity(0)) > 1:
        cores_table(args, cases)
    sizes_table(args, cases)
