"""Races vonk against DuckDB, Polars and PySpark, times its scheduler and operators, and prints Markdown tables."""

import argparse
import os
import statistics
import sys
from importlib.metadata import version
from pathlib import Path

import s3_table
from inputs import BUILD, CASES, FAMILIES, Case
from process import MIB, Command, Run, measure
from race import Result, peer, race, vonk, vonk_on, vonk_over_tcp
from tables import mib, row, table
from versus_pyspark import pyspark_tables

PEERS = ("DuckDB", "Polars")
FIXED_BUDGET_MIB = 64
LEAST_BUDGET_MIB = 1
PROCESSES = "local-cluster[2,1,4096]"
THREE_PROCESSES = "local-cluster[3,1,4096]"


def label(case: Case) -> str:
    return f"{case.workload}, {case.summary}"


def seconds(result: Result) -> str:
    return f"{result.seconds:.3f} s"


def chosen_cases(args: argparse.Namespace, family: str) -> list[Case]:
    return [case for case in CASES if case.family == family and case.workload in args.workloads]


def workloads_table(args: argparse.Namespace, family: str) -> None:
    peers = () if args.vonk_only else PEERS
    names = ("vonk", *peers)
    columns = [*names, *(f"{name} peak" for name in names), *(["Against the faster peer"] if peers else [])]
    table(f"The {family} family of inputs, {args.megabytes} MB", "Workload", *columns)
    ratios = []
    for case in chosen_cases(args, family):
        entrants = {"vonk": vonk(case)} | {name: peer(name, case) for name in peers}
        results = race(case, entrants, args.megabytes, args.runs, args.data)
        cells = [*map(seconds, results.values()), *(mib(result.peak_bytes) for result in results.values())]
        if peers:
            ratios.append(min(results[name].seconds for name in peers) / results["vonk"].seconds)
            cells.append(f"{ratios[-1]:.2f}x")
        row(label(case), *cells)
    if ratios:
        row("geometric mean", *[""] * (len(columns) - 1), f"**{statistics.geometric_mean(ratios):.2f}x**")


def memory_table(args: argparse.Namespace, family: str) -> None:
    tenth = max(LEAST_BUDGET_MIB, args.megabytes * 10**6 // 10 // MIB)
    fixed, small = f"vonk in {FIXED_BUDGET_MIB} MiB", f"vonk in a tenth ({tenth} MiB)"
    columns = ["vonk", fixed, "Its own peak", small, "Its own peak", "Slowdown"]
    columns += [] if args.vonk_only else ["DuckDB in a tenth", "Against DuckDB"]
    table(f"Larger than memory: the {family} family, {args.megabytes} MB", "Workload", *columns)
    for case in chosen_cases(args, family):
        entrants = {"vonk": vonk(case), fixed: vonk(case, FIXED_BUDGET_MIB), small: vonk(case, tenth)}
        entrants |= {} if args.vonk_only else {"DuckDB": peer("DuckDB", case, tenth)}
        results = race(case, entrants, args.megabytes, args.runs, args.data)
        cells = [seconds(results["vonk"])]
        for name in fixed, small:
            cells += [seconds(results[name]), mib(results[name].peak_own_bytes)]
        cells.append(f"{results[small].seconds / results['vonk'].seconds:.2f}x")
        if "DuckDB" in results:
            cells += [seconds(results["DuckDB"]), f"{results['DuckDB'].seconds / results[small].seconds:.2f}x"]
        elif not args.vonk_only:
            cells += ["fails", ""]
        row(label(case), *cells)


def against(base: Result, other: Result) -> tuple[str, str]:
    return seconds(other), f"{other.seconds / base.seconds:.2f}x"


def processes_table(args: argparse.Namespace, family: str) -> None:
    columns = ["Two threads", "Two executors", "Ratio", "Over encrypted TCP", "Ratio"]
    columns += ["Three executors", "One killed halfway", "Ratio"]
    table(f"Executor processes: the {family} family, {args.megabytes} MB", "Workload", *columns)
    for case in chosen_cases(args, family):
        entrants = {
            "threads": vonk_on(case, "local[2]", 6),
            "two": vonk_on(case, PROCESSES, 6),
            "tcp": vonk_over_tcp(case, 6),
            "three": vonk_on(case, THREE_PROCESSES, 6),
        }
        threads, two, tcp, three = race(case, entrants, args.megabytes, args.runs, args.data).values()
        entrants = {"calm": entrants["three"], "loss": vonk_on(case, THREE_PROCESSES, 6, three.seconds / 2)}
        calm, loss = race(case, entrants, args.megabytes, args.runs, args.data).values()
        cells = [seconds(threads), *against(threads, two), *against(threads, tcp)]
        row(label(case), *cells, seconds(calm), *against(calm, loss))


def run_or_exit(command: Command) -> Run:
    run = measure(command)
    if run.status:
        sys.exit(f"{command[0]} failed:\n{run.printed}")
    return run


def scheduling_table(args: argparse.Namespace) -> None:
    table("Scheduling", "What", "Result", "Driver's peak memory")
    start_up = statistics.median(run_or_exit([BUILD / "bench/empty"]).seconds for _ in range(50))
    row("An empty program", f"{start_up * 1000:.1f} ms", "")
    for title, test, master in (
        ("Empty tasks on threads", "empty-tasks", "local[*]"),
        ("A two-stage job over 100 records", "two-stages", "local[*]"),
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


def operators_table() -> None:
    header, *rows = (line.split("\t") for line in run_or_exit([BUILD / "bench/operators"]).printed.splitlines())
    table("Operators", *header)
    for cells in rows:
        row(*cells)


def storage_table(args: argparse.Namespace) -> None:
    table(f"MinIO against local files, {args.megabytes} MB", "Workload", *s3_table.COLUMNS)
    for cells in s3_table.rows(chosen_cases(args, "first"), args.megabytes, args.runs, args.data):
        row(*cells)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    tables = ("workloads", "memory", "processes", "operators", "scheduling", "s3", "pyspark")
    workloads = tuple(dict.fromkeys(case.workload for case in CASES))
    for name, choices in ("tables", tables), ("workloads", workloads), ("families", FAMILIES):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices, help="only these")
    parser.add_argument("--megabytes", type=int, default=200, help="the size of each input, such as 1, 200 or 2000")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each program, after one that is checked")
    parser.add_argument("--vonk-only", action="store_true", help="leave out the peers")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-data", help="where inputs are kept")
    args = parser.parse_args()
    if args.megabytes < 1 or args.runs < 1:
        parser.error("--megabytes and --runs must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    print(f"{len(os.sched_getaffinity(0))} cores. Times are of the whole process, the median of {args.runs} runs.")
    if not args.vonk_only and {"workloads", "memory"} & set(args.tables):
        print(", ".join(f"{name} {version(name.lower())}" for name in PEERS) + ".")
    for name, print_table in ("workloads", workloads_table), ("memory", memory_table), ("processes", processes_table):
        for family in args.families if name in args.tables else ():
            print_table(args, family)
    if "operators" in args.tables:
        operators_table()
    if "scheduling" in args.tables:
        scheduling_table(args)
    if "s3" in args.tables:
        storage_table(args)
    if "pyspark" in args.tables:
        pyspark_tables(args)


if __name__ == "__main__":
    main()
