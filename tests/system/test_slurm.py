"""A real Slurm of three nodes, each with four cores, on one private host."""

import os
import shlex
import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from inputs import input_file
from manual import Reader, shown
from namespaces import Host
from process import MIB, children, resident_in_tree
from remote import EVERY_RECORD_ONCE, MISHAPS, finish
from running import started, wait_until
from word_count import WordCount
from workloads import BUILD, VONK, check, command, options, parts, random_texts, run, wordcount

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={home}/state
SlurmctldPidFile={home}/controller.pid
SlurmctldLogFile={home}/controller.log
SlurmdSpoolDir={home}/%n
SlurmdPidFile={home}/%n.pid
SlurmdLogFile={home}/%n.log
SlurmdParameters=config_overrides
SlurmdTimeout=10
KillWait=3
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=4 RealMemory=4000
PartitionName=short Nodes=ALL Default=YES State=UP
"""

# Slurm resolves no address on a host that has only 127.0.0.1.
SETUP = """
exec 3>&1 >{home}/setup.log 2>&1
ip addr add 127.0.0.2/8 dev lo
cd {home}; mkdir state n1 n2 n3; export SLURM_CONF={home}/slurm.conf PATH=$PATH:/usr/sbin
mungekey --create --keyfile=munge.key
munged --force --key-file={home}/munge.key --socket={home}/munge.socket --pid-file={home}/munge.pid \\
    --seed-file={home}/munge.seed --log-file={home}/munge.log 3>&-
slurmctld -c 3>&-
for node in n1 n2 n3; do slurmd -N $node 3>&-; done
exec >&3
"""

THREE_NODES = ["--num-executors", "3", "--executor-memory", "1g", "--slurm-options", "--nodes=3 --time=5"]


@pytest.fixture
def slurm():
    with tempfile.TemporaryDirectory(prefix="slurm") as home:  # short enough for a socket's name
        Path(home, "slurm.conf").write_text(CONFIGURATION.format(home=home))
        with Host(SETUP.format(home=home)) as host:
            host.inside += ["env", f"SLURM_CONF={home}/slurm.conf"]
            wait_until(lambda: host.output("sinfo", "--noheader", "--states=idle", "--format=%D") == "3\n")
            yield host


def submit(slurm, *words, conf=None):
    return [*slurm.inside, VONK, "submit", *options("slurm", conf), *words]


def ours(slurm):
    """What runs for a job."""
    marks = "srun ", "salloc ", str(BUILD), "slurmstepd"
    return {pid: line for pid, line in slurm.processes().items() if any(mark in line for mark in marks)}


def agents(slurm, node=""):
    return [
        pid for pid, line in ours(slurm).items() if line.startswith(f"{VONK} executor") and f"--name {node}" in line
    ]


def parent(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def kill_node(slurm, node):
    (daemon,) = (pid for pid, line in slurm.processes().items() if line.startswith(f"slurmd -N {node}"))
    (agent,) = agents(slurm, node)
    for pid in daemon, parent(agent), agent:
        os.kill(pid, signal.SIGKILL)


def expect_nothing_left(slurm):
    wait_until(lambda: not ours(slurm))
    wait_until(lambda: not slurm.output("squeue", "--noheader", "--states=pending,running"))


@contextmanager
def mapping(slurm, count, conf=None):
    """The driver, once each of three nodes is in a map task."""
    with started(submit(slurm, *THREE_NODES, *count.words, conf=conf)) as driver:
        assert [driver.stdout.readline() for _ in range(3)] == ["map\n"] * 3
        yield driver


def test_a_c_join_asks_for_its_allocation(slurm, tmp_path):
    conf = {"spark.default.parallelism": 12}
    wanted = check("join", random_texts("join", 20000), tmp_path, "local[2]", conf)
    program = command("join", sorted(tmp_path.glob("input*")), tmp_path / "joined", conf=conf)
    done = run(submit(slurm, *THREE_NODES, "--executor-cores", "2", *program))
    assert done.returncode == 0, done.stderr
    assert parts(tmp_path / "joined") == wanted
    job = slurm.output("scontrol", "show", "job")
    assert all(fact in job for fact in ("NumNodes=3", "NumCPUs=6", "MinMemoryCPU=512M", "TimeLimit=00:05:00"))
    expect_nothing_left(slurm)


def test_a_batch_job_uses_all_of_its_allocation(slurm, tmp_path):
    count = WordCount(tmp_path)
    script = shlex.join(map(str, [VONK, "submit", "--master", "slurm", *count.words]))
    shape = "--nodes=3", "--ntasks-per-node=1", "--cpus-per-task=2", "--mem=1000", "--no-kill", "--time=5"
    log = tmp_path / "log"
    with started(
        [*slurm.inside, "AWS_SECRET_ACCESS_KEY=hush", "sbatch", "--wait", *shape, f"--output={log}", "--wrap", script]
    ) as batch:
        wait_until(lambda: log.exists() and log.read_text().count("map\n") == 6)
        for node in "n1", "n2", "n3":
            (agent,) = agents(slurm, node)
            assert f"--cores 2 --memory {1000 << 20} " in ours(slurm)[agent]
            assert b"hush" not in Path(f"/proc/{agent}/environ").read_bytes()
        for pid in ours(slurm):
            assert not any(b"vonk-key" in Path(f"/proc/{pid}/{part}").read_bytes() for part in ("cmdline", "environ"))
        count.open_gate("reduce")
        count.open_gate("map")
        assert finish(batch)[0] == 0
    assert log.read_text() == "map\n" * 6
    count.check()
    expect_nothing_left(slurm)


def test_the_manuals_command(slurm, tmp_path):
    (tmp_path / "orders.csv").write_text("1,10\n2,20\n")
    (tmp_path / "customers.csv").write_text("2,7\n")
    Reader(tmp_path, inside=slurm.inside).follow(*shown("slurm-submit"))
    assert b"".join(parts(tmp_path / "joined")) == b"2,20,7\n"
    expect_nothing_left(slurm)


def test_the_manuals_batch_script(slurm, tmp_path):
    [script] = shown("slurm-batch")
    (tmp_path / "job.sh").write_text(script.text)
    (tmp_path / "books").write_bytes(text := b"to be or not to be\n")
    Reader(tmp_path, inside=slurm.inside).type("sbatch --wait job.sh")
    assert sorted(b"".join(parts(tmp_path / "counts")).splitlines()) == sorted(wordcount(text))
    expect_nothing_left(slurm)


def test_a_word_count_does_without_a_killed_node(slurm, tmp_path):
    count = WordCount(tmp_path)
    with mapping(slurm, count, {"spark.network.timeout": "3s"}) as driver:
        count.open_gate("map")
        assert driver.stdout.readline() == "mapped\n"
        kill_node(slurm, "n3")
        count.open_gate("reduce")
        status, _, errors = finish(driver)
    assert status == 0, errors
    assert "was lost" in errors
    count.check()
    expect_nothing_left(slurm)


def test_a_c_join_does_without_a_killed_node(slurm, tmp_path):
    """The inputs are large enough that the job is far from done when the node has its first map output."""
    inputs = [input_file(shape, 100, tmp_path) for shape in ("unique-keys", "foreign-keys")]
    conf = {"spark.default.parallelism": 12, "spark.network.timeout": "3s"}
    assert run(command("join", inputs, tmp_path / "calm", "local[2]", conf)).returncode == 0
    with started(submit(slurm, *THREE_NODES, *command("join", inputs, tmp_path / "joined"), conf=conf)) as driver:
        wait_until(lambda: agents(slurm, "n3"))
        (agent,) = agents(slurm, "n3")
        wait_until(lambda: resident_in_tree(agent) > 40 * MIB)
        kill_node(slurm, "n3")
        status, _, errors = finish(driver)
    assert status == 0, errors
    assert "was lost" in errors
    same = parts(tmp_path / "joined") == parts(tmp_path / "calm")  # or pytest would list the differences
    assert same
    expect_nothing_left(slurm)


def test_killed_steps_are_replaced(slurm, tmp_path):
    count = WordCount(tmp_path)
    with mapping(slurm, count) as driver:
        for agent in agents(slurm):
            os.kill(agent, signal.SIGKILL)
        assert [driver.stdout.readline() for _ in range(3)] == ["map\n"] * 3
        count.open_gate("reduce")
        count.open_gate("map")
        status, _, errors = finish(driver)
    assert status == 0, errors
    assert errors.count("was lost") == 3
    count.check()
    expect_nothing_left(slurm)


def test_a_frozen_executor_is_replaced(slurm, tmp_path):
    program = MISHAPS, "crash-once", tmp_path, "freeze"
    done = run(submit(slurm, "--num-executors", "1", *program, conf={"spark.network.timeout": "2s"}))
    assert (done.returncode, done.stdout) == (0, EVERY_RECORD_ONCE)
    assert "it was silent" in done.stderr
    expect_nothing_left(slurm)


@pytest.mark.parametrize("how", ["scancel", "interrupt", "kill"])
def test_a_job_that_is_ended_leaves_nothing(slurm, tmp_path, how):
    with mapping(slurm, WordCount(tmp_path)) as driver:
        (salloc,) = (pid for pid, line in ours(slurm).items() if line.startswith("salloc "))
        if how == "scancel":
            slurm.output("scancel", "--user=root")
        else:
            os.kill(children(children(salloc)[0])[0], signal.SIGINT if how == "interrupt" else signal.SIGKILL)
        assert finish(driver)[0] != 0
    expect_nothing_left(slurm)
    assert not (tmp_path / "counts").exists()


def test_ctrl_c_on_a_terminal_ends_the_job(slurm, tmp_path):
    keyboard, terminal = os.openpty()
    words = submit(slurm, *THREE_NODES, *WordCount(tmp_path).words)
    words[len(slurm.inside) : 0] = "setsid", "--ctty", "--wait"
    with started(words, stdin=terminal) as driver, open(keyboard, "wb", 0) as keys, open(terminal):
        assert [driver.stdout.readline() for _ in range(3)] == ["map\n"] * 3
        keys.write(b"\x03")
        status, _, errors = finish(driver)
    assert status == 128 + signal.SIGINT
    assert "KeyboardInterrupt" in errors
    expect_nothing_left(slurm)


def test_executors_that_cannot_start_fail_the_job(slurm, tmp_path):
    program = MISHAPS, "held", tmp_path
    done = run(submit(slurm, *program, conf={"spark.executorEnv.EXIT_EARLY": "1"}))
    assert done.returncode == 1
    assert "no node could start an executor" in done.stderr
    assert "exited with status 7" in done.stderr
    expect_nothing_left(slurm)
