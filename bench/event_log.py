"""What the event log costs."""

import argparse
import tempfile
from pathlib import Path

from inputs import BUILD, chosen_cases
from process import run_or_exit
from race import Entrant, Result, race, vonk
from tables import row, table

# The difference is far smaller than that between two runs, so it takes more of them, and the quickest of each.
RUNS_FACTOR = 3


def compare(title: str, without: Result, logged: Result, folder: Path) -> None:
    plain_s, logged_s = (min(run.seconds for run in result.runs) for result in (without, logged))
    logs = list(folder.iterdir())
    size_bytes = logs[0].stat().st_size
    row(title, f"{plain_s:.3f} s", f"{logged_s:.3f} s", f"{logged_s / plain_s - 1:+.1%}", f"{size_bytes / 1e3:,.0f} kB")
    for log in logs:
        log.unlink()


def event_log_table(args: argparse.Namespace) -> None:
    table(f"The event log, {args.megabytes} MB: the quickest runs", "Program", "Without", "With", "Change", "Log")
    args = argparse.Namespace(**vars(args) | {"runs": args.runs * RUNS_FACTOR})
    with tempfile.TemporaryDirectory() as folder:
        settings = ("spark.eventLog.enabled=true", f"spark.eventLog.dir={folder}")
        for case in chosen_cases(args, "first"):
            results = race(case, {"without": Entrant(vonk(case)), "with": Entrant(vonk(case, *settings))}, args)
            compare(case.label, results["without"], results["with"], Path(folder))
        for title, test in (
            ("2,000 two-stage jobs over 100 records", "two-stages"),
            ("10,000 jobs of two empty tasks", "tiny-jobs"),
        ):
            without, logged = Result([]), Result([])
            for _ in range(args.runs):
                without.runs.append(run_or_exit([BUILD / "bench/scheduling", test]))
                logged.runs.append(run_or_exit([BUILD / "bench/scheduling", *(f"--conf={s}" for s in settings), test]))
            compare(title, without, logged, Path(folder))
