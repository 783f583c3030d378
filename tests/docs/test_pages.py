"""Follows the manual as a reader would: saves each file that a page shows, and types each command."""

import os
import re
import signal

import pytest
from event_logs import data_of
from manual import FENCED, PAGES, Reader, blocks_of, shown, shown_file
from running import fetch, started, wait_until
from workloads import BUILD, ROOT, run


@pytest.mark.parametrize("page", PAGES)
def test_commands_print_what_the_page_shows(page, tmp_path):
    Reader(tmp_path).follow(*(block for block in blocks_of(page) if not block.label))


@pytest.mark.parametrize("page", PAGES)
def test_no_block_goes_untested(page):
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/*.py"))
    blocks = blocks_of(page)
    for number, block in enumerate(blocks):
        if block.label:
            is_figure = (block.language, block.label) == ("text", "figure")
            is_taken = f'shown("{block.label}")' in tests
            assert is_figure or is_taken, f"no test takes the block {block.label}"
        elif block.file_name:
            assert any(block.file_name in later.text for later in blocks[number + 1 :]), f"{block.file_name} is unused"
        else:
            assert block.language in ("console", "pycon"), f"see tests/docs/README.md about\n{block.text}"
    prose = FENCED.sub("", (ROOT / page).read_text())
    assert not re.findall(r"```.*|~~~.*|\n\n(?: {4}|\t).*", prose), "fence a block with ``` at the start of a line"


def test_the_first_two_commands():
    """This is running under `make test`, so that one only says what it would do."""
    [block] = shown("first-commands")
    printed = Reader(ROOT).type(block.filled_in({"make test": "make --dry-run test"}).text)
    from_c, from_python = (re.findall(r"^ +(\d+)  (\S+)$", half, re.M) for half in printed.split("$ build/vonk"))
    assert from_c[0][1] == "the" and from_c[:3] == from_python[:3]
    assert "pytest" in printed


def test_watching_a_program(tmp_path):
    reader = Reader(tmp_path)
    reader.follow(shown_file("words.py"))
    (tmp_path / "hamlet.txt").write_text("to be or not to be")
    [block] = shown("watch")
    watch, report = block.text.splitlines()

    def has_finished(page):
        data = data_of(page)
        return data["ended"] and data["taskCount"] > 0

    with started(reader.words(f"export TMPDIR=$PWD; exec {watch}")) as process:
        address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        wait_until(lambda: has_finished(fetch(address)))
        assert "('be', 2)" in process.stdout.readline()
        assert "Ctrl-C" in process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    reader.type(report)
    assert has_finished((tmp_path / "page.html").read_text())


def test_the_settings_page_is_up_to_date():
    page = (ROOT / "docs/settings.md").read_text()
    assert page == run([BUILD / "settings_page"], input=page).stdout, "run `make docs`"
