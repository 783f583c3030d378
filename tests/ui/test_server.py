import http.client
import os
import signal
import time
from pathlib import Path

from event_logs import Log, data_of, report, serving, stage
from workloads import BUILD, VONK, run

HELD = BUILD / "tests" / "ui" / "programs" / "held"


def ask(port, path="/", method="GET", host=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, path, headers={} if host is None else {"Host": host})
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_serves_the_page_alone_and_only_on_loopback(tmp_path):
    with serving("ui", "--port", "0", Log().end().write(tmp_path), cwd=tmp_path) as (process, port):
        assert f" 0100007F:{port:04X} 00000000:0000 0A " in Path("/proc/net/tcp").read_text()
        assert {ask(port, host=host)[0] for host in (None, "localhost", "LOCALHOST:9000", "[::1]:1")} == {200}
        for host in ("example.com", "", "localhost.example.com", "127.0.0.1.example.com:80", "localhost:1@example.com"):
            status, text = ask(port, host=host)
            assert (status, "<script" in text) == (403, False)
        assert {ask(port, path)[0] for path in ("/log", "/../log", "/%2e%2e/log", "//", "/page.js")} == {404}
        assert (ask(port, method="POST")[0], ask(port, method="HEAD")) == (405, (200, ""))
        taken = run([VONK, "ui", "--port", str(port), tmp_path / "log"])
        assert (taken.returncode, f"port {port}" in taken.stderr) == (1, True)
    assert process.returncode == 0


def test_it_follows_a_log_as_it_grows_and_is_renamed(tmp_path):
    text = Log().job(stage([5, 6, 7]), stage([8], parents=[0])).end().text()
    half = text.index("TaskEnd") + 30
    (growing := tmp_path / "app.inprogress").write_text(text[:half])
    with serving("ui", "--port", "0", growing) as (_, port):
        data = data_of(ask(port)[1])
        assert (data["live"], data["jobs"][0]["state"], data["taskCount"]) == (True, "running", 0)
        with growing.open("a") as log:
            log.write(text[half:])
        growing.rename(tmp_path / "app")
        assert data_of(ask(port)[1]) == report(growing)


def test_submit_shows_running_tasks_and_stays_after_the_end(tmp_path):
    flags = ["--ui", "--conf", "spark.ui.port=0", "--master", "local[2]"]
    with serving("submit", *flags, HELD, env={**os.environ, "TMPDIR": str(tmp_path)}) as (process, port):
        deadline = time.monotonic() + 60
        while not (executors := data_of(ask(port)[1])["timeline"]["executors"]):
            assert time.monotonic() < deadline
        assert executors[0]["id"] == "driver"
        process.stdin.close()
        assert "the program has ended" in "".join(process.stdout.readline() for _ in range(2))
        data = data_of(ask(port)[1])
        assert (data["live"], data["ended"], data["taskCount"]) == (False, True, 4)
    assert process.returncode == 0
    [kept] = tmp_path.iterdir()
    assert report(kept) == data


def test_a_signal_reaches_the_program_and_the_report_is_still_written(tmp_path):
    flags = ["--ui", "--conf", "spark.ui.port=0", "--conf", f"spark.eventLog.dir={tmp_path}", "--report", "page.html"]
    with serving("submit", *flags, HELD, cwd=tmp_path) as (process, port):
        deadline = time.monotonic() + 60
        while not data_of(ask(port)[1])["jobs"]:
            assert time.monotonic() < deadline
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert data_of((tmp_path / "page.html").read_text())["jobCount"] == 1


def test_the_command_starts_without_the_web_server():
    assert "microhttpd" not in run(["ldd", VONK]).stdout
