"""Times the same jobs on local files and on a MinIO that shares this machine's cores."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from answers import agree
from inputs import Case, chosen_cases
from process import measure
from race import in_child, warm_inputs
from s3_server import Minio, environment, minio
from tables import row, table

COLUMNS = ("Local", "From S3", "MinIO's CPU", "Ratio beyond it", "From and to S3", "MinIO's CPU", "Ratio beyond it")


def _upload(server: Minio, path: Path) -> None:
    server.call("PUT", f"/bench/{path.name}", body=path.read_bytes())


def _time(server: Minio, command: list[str | Path]) -> tuple[float, float]:
    """The job's seconds, and the server's seconds of CPU."""
    before = server.cpu_seconds()
    run = measure(command, environment=environment(server.port))
    if run.status:
        sys.exit(f"{command[0]} failed:\n{run.printed}")
    return run.seconds, server.cpu_seconds() - before


def _turn(server: Minio, case: Case, files: list[Path], scratch: Path, check: bool) -> list[tuple[float, float]]:
    program, objects = case.program, [f"s3://bench/{path.name}" for path in files]
    times = [
        _time(server, [program, *files, scratch / "local"]),
        _time(server, [program, *objects, scratch / "read"]),
        _time(server, [program, *objects, "s3://bench/output"]),
    ]
    if check and not in_child(agree, case.workload, scratch / "local", scratch / "read"):
        sys.exit(f"S3 and local files disagree on {case.workload}")
    shutil.rmtree(scratch / "local")
    shutil.rmtree(scratch / "read")
    for key in server.keys("bench", "output/"):
        server.call("DELETE", f"/bench/{key}")
    return times


def s3_table(args: argparse.Namespace) -> None:
    """The ratio beyond the server is of the time less the server's CPU spread over all cores, to the local time."""
    cores = len(os.sched_getaffinity(0))
    table(f"MinIO against local files, {args.megabytes} MB", "Workload", *COLUMNS)
    args.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.data) as scratch, minio(Path(scratch)) as server:
        server.call("PUT", "/bench")
        for case in chosen_cases(args, "first"):
            files = warm_inputs(case, args.megabytes, args.data)
            for path in files:
                in_child(_upload, server, path)
            turns = [_turn(server, case, files, Path(scratch), not turn) for turn in range(args.runs)]
            (local, _), *remote = (statistics.median_low(way) for way in zip(*turns, strict=True))
            cells = [f"{local:.3f} s"]
            for seconds, served in remote:
                cells += [f"{seconds:.3f} s", f"{served:.2f} s", f"{(seconds - served / cores) / local:.2f}x"]
            row(case.workload, *cells)
