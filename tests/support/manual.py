"""The code blocks of the manual, and a reader who follows them. tests/docs/README.md has the rules for a page."""

import re
import shlex
from dataclasses import dataclass, replace

from workloads import ROOT, run

PAGES = sorted(
    str(path.relative_to(ROOT)) for pattern in ("*.md", "docs/*.md", "bench/README.md") for path in ROOT.glob(pattern)
)
FENCED = re.compile(r"^```(\w*) ?(.*)\n((?:.*\n)*?)```$", re.M)
FILE_NAME = re.compile(r"(?:#!.*\n)?(?:/\*|#|<!--) (\w+\.\w+)(?: \*/| -->)?\n")
# Users may build with any warnings, so what they copy must give none.
STRICT_COMPILER = 'cc() { command cc -std=c11 -Wall -Wextra -Wpedantic -Werror "$@"; }'


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    label: str
    text: str

    @property
    def file_name(self):
        """That of a block which starts with one in a comment."""
        match = FILE_NAME.match(self.text)
        return match and match[1]

    def filled_in(self, values):
        """With a test's own in place of the page's. Each must be there, so that no example's address is ever used."""
        text = self.text
        for example, value in values.items():
            assert example in text, f"{self.page} no longer has {example}"
            text = text.replace(example, str(value))
        return replace(self, text=text)


def blocks_of(page):
    return [Block(page, *match) for match in FENCED.findall((ROOT / page).read_text())]


def shown(label):
    """The blocks with this label, in their order."""
    found = [block for page in PAGES for block in blocks_of(page) if block.label == label]
    assert found, f"no block is labelled {label}"
    return found


def shown_file(name):
    [block] = (block for page in PAGES for block in blocks_of(page) if block.file_name == name)
    return block


def expect_output(printed, wanted):
    """An ellipsis stands for a part of a line that is too long or too local to show."""
    pattern = ".*".join(map(re.escape, wanted.split("...")))
    assert re.fullmatch(pattern, printed), f"the page shows\n{wanted}but it printed\n{printed}"


class Reader:
    """Works in `folder`, with a shell set up as the README says, or by `setup`. `inside` are words to put before it."""

    def __init__(self, folder, setup=None, inside=(), env=None):
        self.folder, self.inside, self.env = folder, inside, env
        if setup is None:
            [exports] = shown("use-the-checkout")
            setup = f"cd {shlex.quote(str(ROOT))}\n{exports.text}"
        self.setup = f"{setup}\ncd {shlex.quote(str(folder))}\n{STRICT_COMPILER}\nexec 2>&1\n"

    def words(self, script):
        return [*self.inside, "bash", "-eo", "pipefail", "-c", self.setup + script]

    def type(self, script, succeeds=True, **how):
        """Returns all that it printed."""
        done = run(self.words(script), self.env, **how)
        assert (done.returncode == 0) == succeeds, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def follow(self, *blocks):
        for block in blocks:
            if block.file_name:
                (self.folder / block.file_name).write_text(block.text)
            elif block.language == "sh":
                self.type(block.text)
            elif block.language == "console":
                self._follow_console(block.text)
            else:
                assert block.language == "pycon", f"{block.page}: cannot follow\n{block.text}"
                self._follow_python(block.text)

    def _follow_console(self, text):
        before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text, flags=re.M)
        assert steps and not before, text
        for command, wanted in zip(steps[::2], steps[1::2], strict=True):
            expect_output(self.type(command, succeeds=not wanted.startswith("vonk: ")), wanted)

    def _follow_python(self, text):
        typed = re.compile(r"^(?:>>>|\.\.\.) ?(.*\n)", re.M)
        printed = self.type("vonk shell 2>prompts", input="".join(typed.findall(text)))
        assert "Error" not in (self.folder / "prompts").read_text()
        _greeting, answers = printed.split("\n", 1)
        expect_output(answers, typed.sub("", text))
