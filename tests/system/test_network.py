"""A driver and two executors on three hosts, 10 ms apart, and what can happen between them."""

import os
import signal
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from namespaces import Host, Network
from remote import MISHAPS, TRAVELLERS_ANSWER, executor, finish, invitation, listening, traveller
from running import started, wait_until
from word_count import WordCount
from workloads import BUILD, VONK, check, parts, random_texts, run

DELAY_S = 0.01


@pytest.fixture
def site(tmp_path):
    """The executors' hosts cannot see the examples or the folder `private`, and each has its own `scratch`."""
    hidden = [BUILD / "examples", tmp_path / "private", tmp_path / "scratch"]
    for folder in hidden[1:]:
        folder.mkdir()
    with ExitStack() as stack:
        setup = "\n".join(f"mount -t tmpfs none '{folder}'" for folder in hidden)
        hosts = [stack.enter_context(Host(script)) for script in ("", setup, setup)]
        network = stack.enter_context(Network(hosts, DELAY_S))

        @contextmanager
        def submit(program, conf=None):
            with started([*hosts[0].inside, *listening(tmp_path, network.addresses[0], conf), *program]) as driver:
                yield driver, invitation(driver)

        def join(number, how, cores=1):
            more = "--local-dir", tmp_path / "scratch", "--name", f"host{number}", "--cores", str(cores)
            return stack.enter_context(executor(how, *more, inside=hosts[number].inside))

        yield SimpleNamespace(hosts=hosts, network=network, submit=submit, join=join)


@contextmanager
def mapped(site, count, conf):
    """The driver, once both executors hold map outputs that reducers have yet to fetch."""
    with site.submit(count.words, conf) as (driver, how):
        agents = [site.join(number, how) for number in (1, 2)]
        assert [agent.stdout.readline() for agent in agents] == ["map\n"] * 2
        count.open_gate("map")
        assert driver.stdout.readline() == "mapped\n"
        yield driver, agents


def test_a_c_program_travels_once_to_each_host(site, tmp_path):
    conf = {"spark.default.parallelism": 12}
    wanted = check("join", random_texts("join", 20000), tmp_path, "local[2]", conf)
    program = BUILD / "examples/join"
    with site.submit([program, *sorted(tmp_path.glob("input*")), tmp_path / "remote"], conf) as (driver, how):
        site.join(1, how)
        site.join(1, how)
        assert finish(driver) == (0, "", "")
    assert parts(tmp_path / "remote") == wanted
    assert 1 < len(site.network.overheard) / program.stat().st_size < 2


def test_a_broadcast_travels_once_to_each_host(site, tmp_path):
    with site.submit([MISHAPS, "large-table", tmp_path]) as (driver, how):
        site.join(1, how)
        site.join(1, how)
        assert finish(driver) == (0, "60000\n", "")
    assert 4e6 < len(site.network.overheard) < 6e6


EVERYWHERE = """
import os
from pyspark import SparkContext, SparkFiles

with SparkContext() as sc:
    sc.addFile(os.path.join(os.path.dirname(__file__), "added"))
    table = sc.broadcast(os.urandom(10**6))
    def weigh(_):
        import helper
        yield len(table.value + helper.DATA) + sum(os.path.getsize(SparkFiles.get(n)) for n in ("added", "given"))
    print(sc.parallelize(range(6), 6).barrier().mapPartitions(weigh).sum())
"""


def test_pythons_files_and_broadcasts_travel_once_to_each_host(site, tmp_path):
    """Six workers on two hosts, and a megabyte in each of four ways."""
    folder = tmp_path / "private"
    for name in "added", "given":
        (folder / name).write_bytes(os.urandom(10**6))
    (folder / "helper.py").write_text(f"DATA = b'{os.urandom(10**6 // 2).hex()}'")
    (folder / "script.py").write_text(EVERYWHERE)
    words = ["--py-files", folder / "helper.py", "--files", folder / "given", folder / "script.py"]
    with site.submit(words, {"spark.executor.instances": 6}) as (driver, how):
        for number in 1, 1, 2:
            site.join(number, how, cores=2)
        assert finish(driver) == (0, f"{6 * 4 * 10**6}\n", "")
    assert 8e6 < len(site.network.overheard) < 9e6


def test_a_broadcast_and_a_result_may_take_longer_than_the_timeout(site, tmp_path):
    site.network.bytes_per_s = 1e6
    with site.submit([MISHAPS, "large-table", tmp_path, "back"], {"spark.network.timeout": "2s"}) as (driver, how):
        site.join(1, how, cores=2)
        assert finish(driver) == (0, f"{60000 + sum(range(500000))}\n", "")


def test_python_needs_no_shared_disk(site, tmp_path):
    with site.submit(traveller(tmp_path / "private")) as (driver, how):
        agent = site.join(1, how)
        assert finish(driver) == (0, TRAVELLERS_ANSWER, "")
    assert finish(agent) == (0, "", "")
    assert site.hosts[1].output("ls", "-A", tmp_path / "scratch") == ""
    assert b"offset.txt" not in site.network.overheard


def test_a_short_cut_costs_nothing_and_the_wire_shows_nothing(site, tmp_path):
    count, network = WordCount(tmp_path), site.network
    with mapped(site, count, {}) as (driver, _):
        key = (tmp_path / "key").read_bytes().split()[1]
        network.drops = lambda *ends: network.addresses[2] in ends
        count.open_gate("reduce")
        wait_until(lambda: network.dropped >= 6)
        network.drops = lambda *_: False
        assert finish(driver) == (0, "", "")
    count.check()
    assert b"confidential" not in network.overheard
    assert key not in network.overheard


def test_an_executor_that_was_cut_off_joins_again(site, tmp_path):
    count, network = WordCount(tmp_path), site.network
    with mapped(site, count, {"spark.network.timeout": "3s"}) as (driver, agents):
        network.drops = lambda *ends: network.addresses[0] in ends
        count.open_gate("reduce")
        assert all("the driver was silent" in agent.stderr.readline() for agent in agents)
        assert all("it was silent" in driver.stderr.readline() for _ in agents)
        network.drops = lambda *_: False
        assert finish(driver)[0] == 0
    count.check()


def test_a_fetch_is_tried_again_after_its_connection_broke(site, tmp_path):
    """What the executors had sent each other is lost, while both still hear the driver."""
    count, network = WordCount(tmp_path), site.network
    conf = {"spark.network.timeout": "3s", "spark.stage.maxConsecutiveAttempts": 1}
    with mapped(site, count, conf) as (driver, _):
        for host in site.hosts[1:]:
            host.output("sh", "-c", "echo 1 > /proc/sys/net/ipv4/tcp_retries2")
        network.drops = lambda *ends: network.addresses[0] not in ends
        count.open_gate("reduce")
        peer = network.addresses[2]
        wait_until(lambda: site.hosts[1].output("ss", "-Htn", "state", "syn-sent", "dst", peer))
        network.drops = lambda *_: False
        assert finish(driver) == (0, "", "")
    count.check()


def test_a_frozen_executor_is_found_by_heartbeat(site, tmp_path):
    count = WordCount(tmp_path)
    with mapped(site, count, {"spark.network.timeout": "3s"}) as (driver, _):
        (worker,) = (pid for pid, line in site.hosts[2].processes().items() if "vonk_launch" in line)
        os.kill(worker, signal.SIGSTOP)
        count.open_gate("reduce")
        status, _, errors = finish(driver)
    assert status == 0
    assert "it was silent for 3000 ms" in errors
    count.check()


def test_another_applications_key_is_refused(site, tmp_path):
    program = WordCount(tmp_path).words
    with site.submit(program):
        stale = (tmp_path / "key").read_text()
    with site.submit(program) as (_, how):
        refused = run([*site.hosts[1].inside, VONK, "executor", *how[:2]], input=stale)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "refused the key" in refused.stderr
