"""The master `listen` and `vonk executor`, over loopback."""

import ctypes
import os
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from process import children
from remote import EVERY_RECORD_ONCE, MISHAPS, TRAVELLERS_ANSWER, executor, finish, invitation, listening, traveller
from running import is_running, started, wait_until
from workloads import BUILD, VONK, check, parts, random_texts, run

# From zmq.h.
PAIR, PUSH, LINGER, PUBLIC_KEY, SECRET_KEY, SERVER_KEY, RECEIVE_TIMEOUT = 0, 8, 17, 48, 49, 50, 27
FAILED, SUCCEEDED, FAILED_PROTOCOL, FAILED_AUTH = 0x800, 0x1000, 0x2000, 0x4000


def handshake(address, server_secret, own_secret):
    """How it ends for a plain ZeroMQ client, which knows the server's public key if it is given its secret one."""
    zmq = ctypes.CDLL("libzmq.so.5")
    zmq.zmq_ctx_new.restype = zmq.zmq_socket.restype = ctypes.c_void_p
    context = ctypes.c_void_p(zmq.zmq_ctx_new())
    client, watcher = (ctypes.c_void_p(zmq.zmq_socket(context, kind)) for kind in (PUSH, PAIR))

    def public(secret):
        text = ctypes.create_string_buffer(41)
        assert zmq.zmq_curve_public(text, secret) == 0
        return text.value

    keys = {SERVER_KEY: public(server_secret), PUBLIC_KEY: public(own_secret)} if own_secret else {}
    for option, key in (keys | {SECRET_KEY: own_secret} if keys else {}).items():
        assert zmq.zmq_setsockopt(client, option, key, ctypes.c_size_t(41)) == 0
    for each, option, value in (client, LINGER, 0), (watcher, RECEIVE_TIMEOUT, 30000):
        zmq.zmq_setsockopt(each, option, ctypes.byref(ctypes.c_int(value)), ctypes.c_size_t(4))
    zmq.zmq_socket_monitor(client, b"inproc://events", FAILED | SUCCEEDED | FAILED_PROTOCOL | FAILED_AUTH)
    zmq.zmq_connect(watcher, b"inproc://events")
    zmq.zmq_connect(client, f"tcp://{address}".encode())
    event = ctypes.c_uint16()
    assert zmq.zmq_recv(watcher, ctypes.byref(event), ctypes.c_size_t(2), 0) > 0
    zmq.zmq_socket_monitor(client, None, 0)
    zmq.zmq_close(client)
    zmq.zmq_close(watcher)
    zmq.zmq_ctx_term(context)
    return event.value


def test_only_the_right_key_gets_in_and_it_shows_nowhere(tmp_path):
    conf = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": tmp_path, "spark.log.level": "INFO"}
    with started([*listening(tmp_path, conf=conf), MISHAPS, "held", tmp_path]) as driver:
        address = invitation(driver)[1]
        key_file = tmp_path / "key"
        assert key_file.stat().st_mode & 0o777 == 0o600
        key, other = key_file.read_bytes().split()[1], b"0123456789" * 4

        assert handshake(address, key, key) == SUCCEEDED
        assert handshake(address, key, other) == FAILED_AUTH
        assert handshake(address, None, None) in (FAILED, FAILED_PROTOCOL)
        for line, complaint in (f"vonk-key-1 {other.decode()}\n", "refused the key"), ("", "no key in standard input"):
            refused = run([VONK, "executor", "--driver", address, "--local-dir", tmp_path], input=line)
            assert refused.returncode != 0
            assert complaint in refused.stderr
            assert other.decode() not in refused.stderr
        assert not list(tmp_path.glob("vonk-executor-*"))

        with key_file.open() as given, executor(["--driver", address], "--local-dir", tmp_path, stdin=given) as agent:
            assert agent.stdout.readline() == "waiting\n"
            everyone = driver.pid, agent.pid, *children(agent.pid)
            seen = [Path(f"/proc/{pid}/{part}").read_bytes() for pid in everyone for part in ("cmdline", "environ")]
            (tmp_path / "0").touch()
            ends = finish(driver), finish(agent)
    assert [end[:2] for end in ends] == [(0, "sum 1 seen 0\n"), (0, "waiting\n")]
    (log,) = (path for path in tmp_path.iterdir() if path.name != "0")  # the key and the program are gone
    assert not any(key in text for text in (*seen, log.read_bytes(), *(end[2].encode() for end in ends)))


def test_a_caller_without_the_key_gets_no_room_for_a_huge_frame(tmp_path):
    greeting = (b"\xff" + bytes(8) + b"\x7f\x03\x00CURVE").ljust(64, b"\0")
    long_command = b"\x06" + (2**30).to_bytes(8, "big")
    with started([*listening(tmp_path), MISHAPS, "held", tmp_path]) as driver:
        host, port = invitation(driver)[1].split(":")
        # Sooner than ZeroMQ's own patience with a handshake, which is 30 s.
        with socket.create_connection((host, int(port)), timeout=20) as caller, suppress(ConnectionResetError):
            caller.sendall(greeting + long_command)
            while caller.recv(1000):
                pass
        assert driver.poll() is None


def test_a_join_has_the_bytes_of_threads(tmp_path):
    conf = {"spark.default.parallelism": 6}
    wanted = check("join", random_texts("join", 20000), tmp_path, "local[2]", conf)
    program = [BUILD / "examples/join", *sorted(tmp_path.glob("input*")), tmp_path / "remote"]
    with started([*listening(tmp_path, conf=conf), *program]) as driver:
        how = invitation(driver)
        with executor(how, "--local-dir", tmp_path), executor(how, "--local-dir", tmp_path):
            assert finish(driver) == (0, "", "")
    assert parts(tmp_path / "remote") == wanted


@pytest.mark.parametrize(("how", "cause"), [("kill", "was started again"), ("segfault", "SIGSEGV")])
def test_a_process_that_dies_is_started_again(tmp_path, how, cause):
    with started([*listening(tmp_path), MISHAPS, "crash-once", tmp_path, how]) as driver:
        with executor(invitation(driver)) as agent:
            status, output, errors = finish(driver)
            assert finish(agent)[0] == 0
        assert (status, output) == (0, EVERY_RECORD_ONCE)
        assert cause in errors


def test_python_files_and_broadcasts_travel(tmp_path):
    with started([*listening(tmp_path), *traveller(tmp_path)]) as driver:
        with executor(invitation(driver), "--cores", "2", "--local-dir", tmp_path) as agent:
            assert finish(driver) == (0, TRAVELLERS_ANSWER, "")
            assert finish(agent) == (0, "", "")
        assert not list(tmp_path.glob("vonk-*"))


def test_large_messages_go_in_parts(tmp_path):
    with started([*listening(tmp_path), MISHAPS, "large-table", tmp_path, "back"]) as driver:
        how = invitation(driver)
        with executor(how, "--local-dir", tmp_path), executor(how, "--local-dir", tmp_path):
            assert finish(driver) == (0, f"{60000 + sum(range(500000))}\n", "")


KNOWING = """
import glob, sys
from pyspark import BarrierTaskContext, SparkContext

def look(_):
    yield sys.argv[1:], table.value, [info.address for info in BarrierTaskContext.get().getTaskInfos()]

def kept(_):
    return len(glob.glob(sys.argv[1] + "/vonk-executor-*/reply-*"))

with SparkContext() as sc:
    table = sc.broadcast("table")
    both = sc.parallelize(range(2), 2)
    first, second = both.barrier().mapPartitions(look).collect()
    assert first == second and first[:2] == (sys.argv[1:], "table"), (first, second)
    assert len(set(first[2])) == 2 and all(place.startswith(sys.argv[2]) for place in first[2]), first
    assert both.map(kept).collect() == [1, 1]
    table.destroy()
    assert both.map(kept).collect() == [0, 0]
    assert sc.parallelize(range(100), 4).repartition(4).sum() == 4950
"""


def has_ipv6():
    with suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_workers_know_the_arguments_and_each_others_addresses(tmp_path, host):
    if ":" in host and not has_ipv6():
        pytest.skip("this machine has no IPv6")
    (tmp_path / "script.py").write_text(KNOWING)
    words = [tmp_path / "script.py", tmp_path, f"[{host}]:" if ":" in host else f"{host}:", "two\nlines"]
    with (
        started([*listening(tmp_path, host, {"spark.executor.instances": 2}), *words]) as driver,
        executor(invitation(driver), "--cores", "2", "--local-dir", tmp_path),
    ):
        assert finish(driver) == (0, "", "")


def test_the_next_executor_removes_what_a_killed_one_left(tmp_path):
    words = [*listening(tmp_path), MISHAPS, "held", tmp_path]
    with started(words) as driver, executor(invitation(driver), "--local-dir", tmp_path) as agent:
        assert agent.stdout.readline() == "waiting\n"
        agent.kill()
        agent.wait()
    (left,) = tmp_path.glob("vonk-executor-*")
    (left / "read-only/inner").mkdir(parents=True)
    (left / "read-only").chmod(0o500)
    with started(words) as driver, executor(invitation(driver), "--local-dir", tmp_path) as agent:
        assert agent.stdout.readline() == "waiting\n"
        (own,) = tmp_path.glob("vonk-executor-*")
        assert own != left


def test_other_versions_are_refused_by_name(tmp_path):
    script = tmp_path / "old.py"
    script.write_text(
        "import pyspark, sys, vonk.interpreters\nvonk.interpreters.VERSION = 'Python 3.2'\n"
        "with pyspark.SparkContext(): sys.stdin.read()"
    )
    version = run([VONK, "--version"]).stdout.split()[1]
    newer = "9" + version[1:]
    (tmp_path / "vonk").write_bytes(VONK.read_bytes().replace(f"{version}\0".encode(), f"{newer}\0".encode()))
    (tmp_path / "vonk").chmod(0o700)
    with started([*listening(tmp_path), script], stdin=subprocess.PIPE) as driver:
        how = invitation(driver)
        for command, complaint in (
            (VONK, "the driver runs Python 3.2, and this is Python 3."),
            (tmp_path / "vonk", f"the driver is vonk {version}, and this is vonk {newer}"),
        ):
            refused = run([command, "executor", *how])
            assert refused.returncode == 1
            assert complaint in refused.stderr


def test_an_executor_quits_when_its_driver_goes_silent(tmp_path):
    words = [*listening(tmp_path, conf={"spark.network.timeout": "1s"}), MISHAPS, "held", tmp_path]
    with started(words) as driver, executor(invitation(driver), "--wait", "2s") as agent:
        assert agent.stdout.readline() == "waiting\n"
        (process,) = children(agent.pid)
        os.kill(driver.pid, signal.SIGSTOP)
        wait_until(lambda: not is_running(process))
        status, _, errors = finish(agent)
    assert status == 1
    assert "the driver was silent" in errors
    assert "no driver answered" in errors


def test_the_key_replaces_no_other_file(tmp_path):
    (tmp_path / "key").write_text("precious")
    done = run([*listening(tmp_path), MISHAPS, "held", tmp_path])
    assert done.returncode == 1
    assert "exists and holds no key" in done.stderr
    assert (tmp_path / "key").read_text() == "precious"


def test_local_masters_open_no_tcp_socket(tmp_path):
    with started([MISHAPS, "--master", "local-cluster[2,1,1024]", "held", tmp_path]) as driver:
        assert [driver.stdout.readline() for _ in range(2)] == ["waiting\n"] * 2
        tables = [table for table in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if table.exists()]
        tcp = {f"socket:[{row.split()[9]}]" for table in tables for row in table.read_text().splitlines()}
        for pid in driver.pid, *children(driver.pid):
            assert not tcp & {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").glob("*") if fd.is_socket()}
