"""Runs the nine programs' Python versions on vonk and on real PySpark."""

import argparse
import math

import real_spark
from inputs import chosen_cases
from race import warm_inputs
from tables import mean_row, row, table
from versus_pyspark import WHOLE, duel, whole


def python_programs_table(args: argparse.Namespace) -> None:
    if not args.vonk_only:
        real_spark.prepare()
    table("PySpark scripts: the nine programs", "Script", "Input", *WHOLE)
    ratios = []
    for case in chosen_cases(args, "programs"):
        script, megabytes = case.source.with_suffix(".py"), math.ceil(args.megabytes * case.python_share)
        outcomes = duel(args, [script, *warm_inputs(case, megabytes, args.data)])
        ratios += [theirs.seconds / outcomes[0].seconds for theirs in outcomes[1:]]
        row(f"`{script.name}`", f"{megabytes} MB", *whole(outcomes))
    mean_row(ratios, 3, 2)
