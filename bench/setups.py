"""The C programs in harder set-ups: under a memory budget, and on executor processes."""

import argparse
from pathlib import Path

from inputs import BUILD, FAMILIES, Case, chosen_cases
from process import MIB
from race import Entrant, Result, peer, race, vonk
from tables import mib, row, table

FIXED_BUDGET_MIB = 64
LEAST_BUDGET_MIB = 1
PROCESSES = "local-cluster[2,1,4096]"
THREE_PROCESSES = "local-cluster[3,1,4096]"
PARALLELISM = "spark.default.parallelism=6"


def within(case: Case, budget_mib: int) -> Entrant:
    return Entrant(vonk(case, f"vonk.memory={budget_mib}m"), sample_memory=True)


def on(case: Case, master: str, lose_executor_after_s: float = 0) -> Entrant:
    return Entrant(vonk(case, f"spark.master={master}", PARALLELISM), lose_executor_after_s=lose_executor_after_s)


def over_tcp(case: Case) -> Entrant:
    return Entrant([Path(__file__).with_name("over_tcp.sh"), BUILD / "vonk", *vonk(case, PARALLELISM)])


def memory_table(args: argparse.Namespace, family: str) -> None:
    tenth = max(LEAST_BUDGET_MIB, args.megabytes * 10**6 // 10 // MIB)
    fixed, small = f"vonk in {FIXED_BUDGET_MIB} MiB", f"vonk in a tenth ({tenth} MiB)"
    columns = ["vonk", fixed, "Its own peak", small, "Its own peak", "Slowdown"]
    columns += [] if args.vonk_only else ["DuckDB in a tenth", "Against DuckDB"]
    table(f"Larger than memory: {FAMILIES[family]}, {args.megabytes} MB", "Workload", *columns)
    for case in chosen_cases(args, family):
        entrants = {"vonk": Entrant(vonk(case)), fixed: within(case, FIXED_BUDGET_MIB), small: within(case, tenth)}
        if not args.vonk_only:
            entrants["DuckDB"] = Entrant(peer("DuckDB", case, "--memory-limit", f"{tenth}MiB"), may_fail=True)
        results = race(case, entrants, args)
        cells = [results["vonk"].time]
        for name in fixed, small:
            cells += [results[name].time, mib(results[name].peak_own_bytes)]
        cells.append(f"{results[small].seconds / results['vonk'].seconds:.2f}x")
        if "DuckDB" in results:
            cells += [results["DuckDB"].time, f"{results['DuckDB'].seconds / results[small].seconds:.2f}x"]
        elif not args.vonk_only:
            cells += ["fails", ""]
        row(case.label, *cells)


def against(base: Result, other: Result) -> tuple[str, str]:
    return other.time, f"{other.seconds / base.seconds:.2f}x"


def processes_table(args: argparse.Namespace, family: str) -> None:
    columns = ["Two threads", "Two executors", "Ratio", "Over encrypted TCP", "Ratio"]
    columns += ["Three executors", "One killed halfway", "Ratio"]
    table(f"Executor processes: {FAMILIES[family]}, {args.megabytes} MB", "Workload", *columns)
    for case in chosen_cases(args, family):
        entrants = {
            "threads": on(case, "local[2]"),
            "two": on(case, PROCESSES),
            "tcp": over_tcp(case),
            "three": on(case, THREE_PROCESSES),
        }
        threads, two, tcp, three = race(case, entrants, args).values()
        entrants = {"calm": entrants["three"], "loss": on(case, THREE_PROCESSES, three.seconds / 2)}
        calm, loss = race(case, entrants, args).values()
        cells = [threads.time, *against(threads, two), *against(threads, tcp)]
        row(case.label, *cells, calm.time, *against(calm, loss))


def memory_tables(args: argparse.Namespace) -> None:
    for family in args.families:
        memory_table(args, family)


def processes_tables(args: argparse.Namespace) -> None:
    for family in args.families:
        processes_table(args, family)
