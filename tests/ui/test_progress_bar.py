"""The bar as a terminal shows it. The programs wait for their input, so the tests set the pace."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pyte
import pytest
from manual import shown
from workloads import BUILD, VONK

HELD = BUILD / "tests" / "ui" / "programs" / "held"
ROWS = 8


class Terminal:
    def __init__(self, words, columns=100, **popen):
        self.screen = pyte.Screen(columns, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, columns, 0, 0))
        streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs, "env": {**os.environ, "TERM": "xterm"}}
        self.process = subprocess.Popen(words, bufsize=0, **{**streams, **popen})
        os.close(theirs)

    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    def read(self):
        assert select.select([self.fd], [], [], 60)[0], self.lines()
        try:
            more = os.read(self.fd, 65536)
        except OSError:  # the program has closed its end
            return False
        self.received += more
        self.stream.feed(more)
        return True

    def await_line(self, pattern):
        while not any(re.search(pattern, line) for line in self.lines()):
            assert self.read(), self.lines()

    def finish(self):
        """Returns the exit status, having checked that the whole screen scrolls again."""
        self.process.stdin.close()
        while self.read():
            pass
        os.close(self.fd)
        assert self.screen.margins in (None, (0, ROWS - 1))
        assert not any("Stage" in line for line in self.lines())
        return self.process.wait(60)


def test_output_and_the_bar_never_meet():
    terminal = Terminal([HELD])
    terminal.await_line("3/4")
    assert re.fullmatch(
        r"Stage 0, count at held\.c:\d+ \[=+> +\] 3/4, [\d.]+/s, .*(left|running)", terminal.lines()[-1]
    )
    for number in range(ROWS + 2):
        terminal.process.stdin.write(b"half a ")
        terminal.await_line("^half a$")
        while terminal.received.rindex(b"half a") > terminal.received.rindex(b"Stage"):
            assert terminal.read()
        terminal.process.stdin.write(b"line %d\n" % number)
        terminal.await_line(f"line {number}")
    assert terminal.finish() == 0
    assert terminal.lines() == [*(f"half a line {n}" for n in range(4, ROWS + 2)), "counted 4", ""]


def test_it_looks_as_the_manual_shows(tmp_path):
    held_at_40 = "import pyspark, time\npyspark.SparkContext('local').range(100, numSlices=100)"
    held_at_40 += ".map(lambda n: time.sleep(0.005 if n < 40 else 600)).count()"
    (tmp_path / "app.py").write_text("\n" * 10 + held_at_40)
    [block] = shown("progress-bar")
    bar, _rate, _time_left = map(re.escape, block.text.rsplit(", ", 2))
    terminal = Terminal([VONK, "submit", tmp_path / "app.py"], columns=120)
    terminal.await_line(" 40/100")
    line = terminal.lines()[-1]
    terminal.process.terminate()
    terminal.finish()
    assert re.fullmatch(rf"{bar}, [\d.]+/s, (\d+:\d\d left|1 running)", line)


def test_it_fits_a_narrow_terminal():
    terminal = Terminal([HELD], columns=36)
    terminal.await_line("3/4")
    assert terminal.lines()[:-1] == [""] * (ROWS - 1)
    assert terminal.finish() == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT])
@pytest.mark.parametrize("logged", ["false", "true"])
def test_the_terminal_is_restored_after_a_fatal_signal(ending, logged, tmp_path):
    settings = ["--conf", f"spark.eventLog.enabled={logged}", "--conf", f"spark.eventLog.dir={tmp_path}"]
    terminal = Terminal([HELD, *settings], cwd=tmp_path)
    terminal.await_line("3/4")
    if ending == signal.SIGABRT:
        terminal.process.stdin.write(b"!")
    else:
        terminal.process.send_signal(ending)
    terminal.process.wait(60)
    assert terminal.finish() == -ending


def test_it_is_silent_when_piped_or_turned_off():
    silent = [
        Terminal([HELD], stdout=subprocess.PIPE),
        Terminal([HELD], stderr=subprocess.STDOUT, stdout=subprocess.PIPE),
        Terminal([HELD], env={"TERM": "dumb"}),
        Terminal([HELD, "--conf", "spark.ui.showConsoleProgress=false"]),
    ]
    later = Terminal([HELD])
    while later.received.count(b"Stage") < 5:
        assert later.read()
    assert later.finish() == 0
    for terminal in silent:
        assert terminal.finish() == 0
        piped = terminal.process.stdout.read() if terminal.process.stdout else b""
        assert (terminal.received + piped).strip() == b"counted 4"


def test_python_has_it_too(tmp_path):
    os.mkfifo(tmp_path / "gate")
    (tmp_path / "app.py").write_text(
        "from pyspark import SparkContext\n"
        "rdd = SparkContext('local[2]').range(4, numSlices=4)\n"
        "print('counted', rdd.map(lambda n: n == 3 and print(open('gate').read(), flush=True)).count())\n"
    )
    terminal = Terminal([VONK, "submit", "app.py"], cwd=tmp_path)
    terminal.await_line(r"Stage 0, count at app\.py:3 .* 3/4")
    (tmp_path / "gate").write_text("from a task")
    assert terminal.finish() == 0
    assert terminal.lines()[:3] == ["from a task", "counted 4", ""]
