"""An input for gated.py, and the right answer."""

import random

from pyspark_engines import PROGRAMS
from workloads import VONK, parts, run, wordcount

SCRIPT = PROGRAMS / "gated.py"


class WordCount:
    def __init__(self, folder):
        draw = random.Random(0)
        text = "".join(f"confidential{draw.randrange(5000)}{draw.choice('  ' + chr(10))}" for _ in range(30000))
        self._folder = folder
        (folder / "text").write_text(text)
        self.words = [SCRIPT, folder / "text", folder / "counts", folder]

    def open_gate(self, name):
        (self._folder / name).touch()

    def check(self):
        """The answer is right, and has the bytes of a calm local run."""
        written = parts(self._folder / "counts")
        assert sorted(b"".join(written).splitlines()) == sorted(wordcount((self._folder / "text").read_bytes()))
        calm = [SCRIPT, self._folder / "text", self._folder / "calm", self._folder]
        assert run([VONK, "submit", "--master", "local[2]", *calm]).returncode == 0
        assert written == parts(self._folder / "calm")
