"""Runs the same scripts on vonk and on real PySpark."""

import argparse
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import real_spark
from answers import agree
from inputs import BUILD, CASES, input_file
from process import Command, Run, measure
from race import in_child
from tables import mib, row, table

EXAMPLES = BUILD.parent / "examples"
SCRIPTS = Path(__file__).with_name("scripts")
OPERATOR_ITEMS_PER_MEGABYTE = 1000
# Real PySpark would need minutes for as many as vonk gets.
CONTEXTS, SPARK_CONTEXTS = 200, 10
JOBS, SPARK_JOBS = 1000, 40


@dataclass(frozen=True)
class Outcome:
    seconds: float
    inner_seconds: float  # what the script timed itself; 0 if nothing
    peak_bytes: int


def run_script(command: Command, sample: bool) -> Run:
    run = measure(command, sample_tree=sample)
    if run.status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.printed}")
    return run


def outcome(timed: list[Run], sampled: Run) -> Outcome:
    inner = [float(found) for run in timed for found in re.findall(r"^seconds: (\S+)", run.printed, re.MULTILINE)]
    return Outcome(statistics.median(run.seconds for run in timed), statistics.median(inner or [0]), sampled.peak_bytes)


def duel(args: argparse.Namespace, script: Command, spark_script: Command = ()) -> list[Outcome]:
    """vonk's outcome, then PySpark's. vonk's first run warms the page cache for both, and gives its memory."""
    vonk: Command = [BUILD / "vonk", "submit", *script]
    args.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.data) as scratch:
        ours, theirs = Path(scratch, "vonk"), Path(scratch, "spark")
        first, timed = run_script([*vonk, ours], sample=True), []
        for _ in range(args.runs):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                timed.append(run_script([*vonk, Path(folder, "output")], sample=False))
        if args.vonk_only:
            return [outcome(timed, first)]
        spark = run_script([*real_spark.COMMAND, *(spark_script or script), theirs], sample=True)
        if not in_child(agree, Path(script[0]).stem, ours, theirs):
            sys.exit(f"vonk and PySpark disagree on {' '.join(map(str, script))}")
        return [outcome(timed, first), outcome([spark], spark)]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def compared(times: list[float]) -> list[str]:
    return [*map(duration, times), *([f"{times[1] / times[0]:.1f}x"] if len(times) > 1 else ["", ""])]


def whole(outcomes: list[Outcome]) -> list[str]:
    peaks = [mib(each.peak_bytes) for each in outcomes]
    return [*compared([each.seconds for each in outcomes]), *[*peaks, ""][:2]]


def inner(outcomes: list[Outcome]) -> list[str]:
    return compared([each.inner_seconds for each in outcomes])


TIMES = ("vonk", "PySpark", "Speed-up")
WHOLE = (*TIMES, "vonk peak", "PySpark peak")


def workloads_table(args: argparse.Namespace) -> None:
    table(f"PySpark scripts on {args.megabytes} MB", "Script", *WHOLE)
    ratios = []
    for case in CASES:
        script = EXAMPLES / f"{case.workload}.py"
        if case.family == "first" and case.workload in args.workloads and script.exists():
            inputs = [in_child(input_file, shape, args.megabytes, args.data) for shape in case.shapes]
            outcomes = duel(args, [script, *inputs])
            ratios.append(outcomes[-1].seconds / outcomes[0].seconds)
            row(f"`{script.name}`", *whole(outcomes))
    if ratios and not args.vonk_only:
        row("geometric mean", "", "", f"**{statistics.geometric_mean(ratios):.1f}x**", "", "")


def small_table(args: argparse.Namespace) -> None:
    script = SCRIPTS / "small.py"
    table("Small PySpark jobs", "What", *WHOLE)
    row("A small script, start to exit", *whole(duel(args, [script, "1", "1"])))
    jobs = duel(args, [script, "1", str(JOBS)], [script, "1", str(SPARK_JOBS)])
    row("A tiny job in a live context", *inner(jobs), "", "")
    contexts = duel(args, [script, str(CONTEXTS), "1"], [script, str(SPARK_CONTEXTS), "1"])
    row("One more context with a job", *inner(contexts), "", "")
    row(f"{CONTEXTS} contexts in a row, start to exit", *whole(contexts[:1]))


def operator_times(command: Command, items: int, answers: Path) -> dict[str, float]:
    printed = run_script([*command, SCRIPTS / "operators.py", str(items), "", answers], sample=False).printed
    return {name: float(seconds) for name, seconds in re.findall(r"^(.+)\t([\d.e-]+)$", printed, re.MULTILINE)}


def python_operators_table(args: argparse.Namespace) -> None:
    if not args.vonk_only:
        real_spark.prepare()
    items = args.megabytes * OPERATOR_ITEMS_PER_MEGABYTE
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "vonk"), Path(scratch, "spark")
        times = [operator_times([BUILD / "vonk", "submit"], items, ours)]
        if not args.vonk_only:
            times.append(operator_times(real_spark.COMMAND, items, theirs))
            if wrong := set(ours.read_text().splitlines()) ^ set(theirs.read_text().splitlines()):
                sys.exit("vonk and PySpark disagree on:\n" + "\n".join(sorted(wrong)))
    table(f"PySpark operators on {items:,} records, in a live context", "Operator", *TIMES)
    for name in times[0]:
        row(name, *compared([engine[name] for engine in times]))
    if not args.vonk_only:
        mean = statistics.geometric_mean(times[1][name] / seconds for name, seconds in times[0].items())
        row("geometric mean", "", "", f"**{mean:.1f}x**")


def pyspark_tables(args: argparse.Namespace) -> None:
    if not args.vonk_only:
        real_spark.prepare()
    workloads_table(args)
    small_table(args)
