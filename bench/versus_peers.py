"""Races the C programs against DuckDB and Polars, and against Spark on the JVM."""

import argparse
import sys
from functools import cache

import real_spark
from inputs import FAMILIES, Case, chosen_cases
from process import run_or_exit
from race import PEERS, Entrant, Result, peer, race, vonk
from tables import mean_row, mib, row, table

NAMES = ("DuckDB", "Polars")
LARGE_FACTOR = 10
# The likely winner goes first, so that the other can be stopped. The order changes no ratio.
POLARS_FIRST = {"aggregate", "kmeans", "inverted_index", "near_duplicates", "logistic"}

# vonk's results by case and megabytes, so that the scaling table need not measure them again.
measured: dict[tuple[Case, int], Result] = {}


@cache
def introduce_peers() -> None:
    """This also brings their code into the page cache."""
    ask = "import duckdb, numpy, polars; print(f'DuckDB {duckdb.__version__}, Polars {polars.__version__}.')"
    print("\n" + run_or_exit([sys.executable, "-c", ask]).printed, end="")


def peers_of(case: Case) -> dict[str, Entrant]:
    first, second = NAMES[::-1] if case.workload in POLARS_FIRST else NAMES
    return {first: Entrant(peer(first, case)), second: Entrant(peer(second, case), rival=first)}


def side_by_side(results: list[Result]) -> list[str]:
    return [*(each.time for each in results), *("" if each.stopped else mib(each.peak_bytes) for each in results)]


def family_table(args: argparse.Namespace, family: str, megabytes: int) -> None:
    peers = () if args.vonk_only else NAMES
    if peers:
        introduce_peers()
    names = ("vonk", *peers)
    columns = [*names, *(f"{name} peak" for name in names), *(["Against the faster peer"] if peers else [])]
    table(f"C programs: {FAMILIES[family]}, {megabytes} MB", "Workload", *columns)
    ratios = []
    for case in chosen_cases(args, family):
        results = race(case, {"vonk": Entrant(vonk(case))} | (peers_of(case) if peers else {}), args, megabytes)
        measured[case, megabytes] = results["vonk"]
        cells = side_by_side([results[name] for name in names])
        if peers:
            ratios.append(min(results[name].seconds for name in peers) / results["vonk"].seconds)
            cells.append(f"{ratios[-1]:.2f}x")
        row(case.label, *cells)
    mean_row(ratios, len(columns) - 1)


def workloads_tables(args: argparse.Namespace) -> None:
    for family in args.families:
        family_table(args, family, args.megabytes)


def large_tables(args: argparse.Namespace) -> None:
    for family in args.families:
        family_table(args, family, args.megabytes * LARGE_FACTOR)


def programs_table(args: argparse.Namespace) -> None:
    family_table(args, "programs", args.megabytes)


def spark_table(args: argparse.Namespace) -> None:
    if args.vonk_only:
        return
    real_spark.prepare()
    spark = real_spark.java_command(PEERS / "OnSpark.java")
    columns = ["vonk", "Spark", "vonk peak", "Spark peak", "Speed-up"]
    table(f"C programs against Spark on the JVM, {args.megabytes} MB", "Workload", *columns)
    ratios = []
    for case in chosen_cases(args, "first"):
        ours, theirs = race(
            case, {"vonk": Entrant(vonk(case)), "Spark": Entrant([*spark, case.workload])}, args
        ).values()
        ratios.append(theirs.seconds / ours.seconds)
        row(case.label, *side_by_side([ours, theirs]), f"{ratios[-1]:.1f}x")
    mean_row(ratios, len(columns) - 1)
