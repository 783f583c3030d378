"""Races vonk against DuckDB, Polars and Spark, times its scheduler and operators, and prints Markdown tables."""

import argparse
import os
import sys
import time
from pathlib import Path

from event_log import event_log_table
from inputs import BUILD, CASES, FAMILIES, PROGRAMS
from overheads import operators_table, scheduling_table
from python_programs import python_programs_table
from s3_table import s3_table
from scaling import scaling_tables
from setups import memory_tables, processes_tables
from versus_peers import large_tables, programs_table, spark_table, workloads_tables
from versus_pyspark import pyspark_tables, python_operators_table

TABLES = {
    "workloads": workloads_tables,
    "programs": programs_table,
    "spark": spark_table,
    "pyspark": pyspark_tables,
    "python-operators": python_operators_table,
    "python-programs": python_programs_table,
    "memory": memory_tables,
    "processes": processes_tables,
    "operators": operators_table,
    "scheduling": scheduling_table,
    "event-log": event_log_table,
    "s3": s3_table,
    "large": large_tables,
    "scaling": scaling_tables,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    workloads = tuple(dict.fromkeys(case.workload for case in (*CASES, *PROGRAMS)))
    for name, choices in ("tables", tuple(TABLES)), ("workloads", workloads):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices, help="only these")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=("first", "second"), help="only these")
    parser.add_argument("--megabytes", type=int, default=200, help="the usual size of an input")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each program that is quick")
    parser.add_argument("--patience", type=float, default=3, help="stop a peer at so many times the other peer's time")
    parser.add_argument("--vonk-only", action="store_true", help="leave out the peers")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-data", help="where inputs are kept")
    args = parser.parse_args()
    if min(args.megabytes, args.runs, args.patience) < 1:
        parser.error("--megabytes, --runs and --patience must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores. Times are of the whole process, the median of up to {args.runs} runs.")
    for name in args.tables:
        start = time.monotonic()
        TABLES[name](args)
        print(f"The table {name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
