"""Times the scheduler and the operators, each by itself."""

import argparse
import statistics

from inputs import BUILD
from process import run_or_exit
from setups import PROCESSES
from tables import mib, row, table


def scheduling_table(args: argparse.Namespace) -> None:
    table("Scheduling", "What", "Result", "Driver's peak memory")
    start_up = statistics.median(run_or_exit([BUILD / "bench/empty"]).seconds for _ in range(50))
    row("An empty program", f"{start_up * 1000:.1f} ms", "")
    for title, test, master in (
        ("Empty tasks on threads", "empty-tasks", "local[*]"),
        ("A two-stage job over 100 records", "two-stages", "local[*]"),
        ("5,000 rounds of a shuffle and an action", "action-each-round", "local[*]"),
        ("10,000 chained shuffles", "chained-shuffles", "local[*]"),
        ("A shuffle of 10,000 by 10,000 partitions", "wide-shuffle", "local[*]"),
        ("Empty tasks across processes", "empty-tasks", PROCESSES),
    ):
        runs = [run_or_exit([BUILD / "bench/scheduling", "--master", master, test]) for _ in range(args.runs)]
        middle = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
        row(title, middle.printed.strip(), mib(middle.peak_bytes))
    for executors, partitions in (10, 1000), (100, 10000), (1000, 10000), (1000, 100000):
        run = run_or_exit([BUILD / "tests/sched/programs/scale", str(executors), str(partitions)])
        title = f"The scheduler alone: {executors:,} executors, {partitions:,} by {partitions:,}"
        row(title, run.printed.strip(), mib(run.peak_bytes))


def operators_table(_: argparse.Namespace) -> None:
    header, *rows = (line.split("\t") for line in run_or_exit([BUILD / "bench/operators"]).printed.splitlines())
    table("Operators", *header)
    for cells in rows:
        row(*cells)
