"""Real executor processes, and what can happen to them."""

import os
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from process import children
from running import is_running, started, wait_until
from workloads import BUILD, ROOT, WORKLOADS, check, command, options, parts, random_texts, run, write_inputs

TWO, THREE = "local-cluster[2,1,1024]", "local-cluster[3,1,4096]"
IMPATIENT = {"spark.network.timeout": "1s"}
EVERY_RECORD_ONCE = f"sum {sum(range(60000))} seen 60000\n"


def mishap(scenario, folder, *how, master=TWO, conf=None):
    return [BUILD / "tests/cluster/programs/mishaps", *options(master, conf), scenario, folder, *how]


def busy_executors(driver, line):
    assert [driver.stdout.readline() for _ in range(2)] == [line] * 2
    executors = children(driver.pid)
    assert len(executors) == 2
    return executors


@pytest.mark.parametrize("memory", ["2g", "3m"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_every_master_writes_the_same_bytes(workload, memory, tmp_path):
    texts = random_texts(workload, 3000 if workload == "kmeans" else 30000)
    conf = {"spark.default.parallelism": 5, "vonk.memory": memory}
    expected = check(workload, texts, tmp_path, "local[1]", conf)
    for number, master in enumerate(["local[7]", THREE, "local-cluster[2,3,1024]"]):
        done = run(command(workload, write_inputs(tmp_path, texts), tmp_path / str(number), master, conf))
        assert (done.returncode, done.stderr) == (0, "")
        assert parts(tmp_path / str(number)) == expected


@pytest.mark.parametrize("workload", ["join", "pagerank"])
def test_executors_killed_at_random_moments(workload, tmp_path):
    chance = random.Random(1)
    inputs = [tmp_path / f"input{i}" for i in range(2 if workload == "join" else 1)]
    for path in inputs:
        path.write_text("".join(f"{chance.randrange(200000)},{chance.randrange(200000)}\n" for _ in range(400000)))
    conf = {"spark.default.parallelism": 8}
    start = time.monotonic()
    assert run(command(workload, inputs, tmp_path / "calm", THREE, conf)).returncode == 0
    seconds = time.monotonic() - start
    losses = 0
    for trial in range(10):
        output = tmp_path / f"out{trial}"
        with started(command(workload, inputs, output, THREE, conf)) as driver:
            for _ in range(1 + trial % 3):
                time.sleep(chance.random() * seconds * 0.6)
                with suppress(IndexError, OSError):
                    os.kill(chance.choice(children(driver.pid)), signal.SIGKILL)
            _, printed = driver.communicate(timeout=100)
        assert driver.returncode == 0, printed
        assert parts(output) == parts(tmp_path / "calm")
        assert sorted(path.name for path in output.iterdir()) == sorted(os.listdir(tmp_path / "calm"))
        losses += printed.count("was lost")
    assert losses


CRASHES = {
    "segfault": "killed by SIGSEGV",
    "overflow": "killed by SIGSEGV",
    "abort": "killed by SIGABRT",
    "exit": "exited with status 3",
}


@pytest.mark.parametrize("how", [*CRASHES, "kill", "freeze"])
def test_a_loss_changes_neither_the_answer_nor_an_accumulator(how, tmp_path):
    done = run(mishap("crash-once", tmp_path, how, conf=IMPATIENT if how == "freeze" else None))
    assert (done.returncode, done.stdout) == (0, EVERY_RECORD_ONCE)
    assert {**CRASHES, "kill": "killed by SIGKILL", "freeze": "silent for 1000 ms"}[how] in done.stderr


@pytest.mark.parametrize("how", CRASHES)
def test_a_crash_that_repeats_fails_only_its_job(how, tmp_path):
    done = run(mishap("crash-always", tmp_path, how, master="local-cluster[2,2,1024]"))
    assert (done.returncode, done.stdout) == (0, "then 10\n")
    assert done.stderr.count("was lost") == 5  # four warnings, and the job's error
    assert re.search(rf"{CRASHES[how]}.* in fragile \(.*mishaps.c:\d+\), on partition 4", done.stderr.split("lost")[-1])


@pytest.mark.parametrize("trial", range(3))
def test_two_runs_of_a_random_map_task_are_never_mixed(trial, tmp_path):
    done = run(mishap("crash-once", tmp_path, "random", master=f"local-cluster[{trial + 1},1,1024]"))
    assert (done.returncode, done.stdout) == (0, EVERY_RECORD_ONCE)


def test_a_copy_overtakes_a_straggler(tmp_path):
    done = run(mishap("straggler", tmp_path, conf={"spark.speculation": "true"}))
    assert (done.returncode, done.stdout, done.stderr) == (0, "sum 190 seen 20\n", "")


def test_tasks_queued_behind_a_slow_one_move_and_count_as_untried(tmp_path):
    done = run(mishap("skew", tmp_path))
    assert (done.returncode, done.stdout, done.stderr) == (0, f"sum {sum(range(5000))} seen 5000\n", "")


@pytest.mark.parametrize("master", [TWO, "local-cluster[3,2,1024]"])
def test_queued_reducers_get_their_own_partitions(master, tmp_path):
    done = run(mishap("thin-shuffles", tmp_path, master=master))
    assert (done.stdout, done.stderr) == (run(mishap("thin-shuffles", tmp_path, master="local")).stdout, "")
    assert done.stdout.startswith("sum ")


def test_cached_partitions_are_fetched(tmp_path):
    assert run(mishap("cached-elsewhere", tmp_path)).stdout == "fetched\n"


def test_a_long_loop_is_flat(tmp_path):
    done = run(mishap("long-loop", tmp_path, master="local-cluster[1,1,1024]", conf={"vonk.hugePages": "false"}))
    assert (done.returncode, done.stderr) == (0, "")
    early, late = ([int(kib) for kib in line.split()] for line in done.stdout.splitlines())
    assert all(after - before < 2048 for before, after in zip(early, late, strict=True)), done.stdout


def test_a_replacement_starts_where_the_program_did(tmp_path):
    conf = {"spark.executorEnv.GREETING": "hello"}
    done = run(mishap("moved", tmp_path, master="local-cluster[1,1,64]", conf=conf), {"GREETING": "no"}, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{tmp_path} hello -\n")


def test_executors_that_cannot_start_fail_the_job(tmp_path):
    done = run(mishap("crash-once", tmp_path, conf={"spark.executorEnv.EXIT_EARLY": "1"}))
    assert done.returncode == 1
    assert re.search("no more can come: . executors in a row failed to start.*exited with status 7", done.stderr)


def build_plugin(path, factor, *flags):
    source = f"""#include <vonk.h>
        static int64_t scale(int64_t x) {{ return x * {factor}; }}
        VONK_MAP(scale, int64_t, int64_t);
        vonk_map_fn describe(void) {{ return scale_fn(); }}"""
    words = ["cc", "-shared", "-fPIC", "-O2", f"-I{ROOT}/include", *flags, "-xc", "-", "-o", path]
    subprocess.run(words, input=source, text=True, check=True)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_functions_in_a_shared_object_of_the_same_build_only(build_id, tmp_path):
    build_plugin(tmp_path / "plugin.so", 3, f"-Wl,--build-id={build_id}")
    assert run(mishap("plugin", tmp_path, "./plugin.so"), cwd=tmp_path).stdout == "sum 135 seen 0\n"
    build_plugin(tmp_path / "plugin.so.new", 5, f"-Wl,--build-id={build_id}")
    done = run(mishap("plugin", tmp_path, "./plugin.so"), cwd=tmp_path)
    assert done.returncode == 1
    assert re.search(r"scale is in build \S+ of .*/plugin.so, which this executor does not have", done.stderr)


def test_executors_die_with_the_driver_even_when_stuck_or_stopped(tmp_path):
    with started(mishap("stuck", tmp_path), cwd=tmp_path) as driver:
        executors = busy_executors(driver, "spinning\n")
        os.kill(executors[0], signal.SIGSTOP)
        driver.kill()
        wait_until(lambda: not any(map(is_running, executors)))


def test_ctrl_c_cleans_up_without_waiting_for_stuck_tasks(tmp_path):
    with started(mishap("stuck", tmp_path), cwd=tmp_path) as driver:
        executors = busy_executors(driver, "spinning\n")
        os.killpg(driver.pid, signal.SIGINT)
        _, printed = driver.communicate(timeout=5)
        assert driver.returncode == -signal.SIGINT
        assert "lost" not in printed
        wait_until(lambda: not any(map(is_running, executors)))
    assert os.listdir(tmp_path) == []


def test_time_that_the_driver_stood_still_is_not_silence(tmp_path):
    with started(mishap("held", tmp_path, conf=IMPATIENT)) as driver:
        busy_executors(driver, "waiting\n")
        os.killpg(driver.pid, signal.SIGSTOP)
        time.sleep(1.5)
        os.killpg(driver.pid, signal.SIGCONT)
        (tmp_path / "0").touch()
        assert driver.communicate(timeout=30) == ("sum 1 seen 0\n", "")


# An inbox greets a caller, and a server of blocks answers a request for a cached partition.
GREETED = """import socket, sys
peer = socket.socket(socket.AF_UNIX)
peer.connect("\\0" + sys.argv[1])
try:
    peer.send(bytes([10, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1] + [0] * 7)[: int(sys.argv[2])])
    print(len(peer.recv(1)))
except ConnectionError:
    print(0)"""


def test_sockets_are_local_and_private(tmp_path):
    with started(mishap("held", tmp_path)) as driver:
        for pid in [driver.pid, *busy_executors(driver, "waiting\n")]:
            links = [os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
            inodes = {link[len("socket:[") : -1] for link in links if link.startswith("socket:")}
            rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
            assert inodes <= {row[6] for row in rows}
            names = {row[7] for row in rows if row[6] in inodes and len(row) > 7}
            assert len(names) == (1 if pid == driver.pid else 2)
            for name in names:
                assert name.startswith(f"@vonk-{pid}-")
                knock = [sys.executable, "-c", GREETED, name[1:], "18" if name.endswith("-blocks") else "0"]
                assert run(knock).stdout == "1\n"
                if os.geteuid() == 0:
                    assert run(knock, user=65534, cwd="/").stdout == "0\n"
        (tmp_path / "0").touch()
        assert driver.communicate(timeout=30) == ("sum 1 seen 0\n", "")
