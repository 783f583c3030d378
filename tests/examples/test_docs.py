"""Follows the docs as a reader would: saves each program that a page shows, and types each command."""

import re

import pytest
from workloads import BUILD, ROOT, run

PAGES = ["README.md", "docs/c-guide.md"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES)
def test_commands_print_what_the_page_shows(page, tmp_path):
    typed = 0
    for language, text in blocks(page):
        if language in ("c", "python"):
            (tmp_path / re.match(r"(?:/\*|#) (\S+)", text)[1]).write_text(text)
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                strict = command.replace("cc ", "cc -std=c11 -Wall -Wextra -Wpedantic -Werror ", 1)
                done = run(["bash", "-c", f"exec 2>&1; {strict}"], env={"VONK": str(ROOT)}, cwd=tmp_path)
                # An ellipsis stands for whatever is too long or too local to show.
                assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), done.stdout), (command, done.stdout)
                typed += 1
    assert typed


@pytest.mark.parametrize(
    "page", sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[^):]*\)", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / target).exists(), target


def test_the_settings_page_is_up_to_date():
    page = (ROOT / "docs/settings.md").read_text()
    assert page == run([BUILD / "settings_page"], input=page).stdout, "run `make docs`"
