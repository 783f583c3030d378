"""What the manual names in its prose exists."""

import re

import pytest
from manual import FENCED, PAGES
from workloads import ROOT, VONK, run

# The changelog also names what is gone.
pytestmark = pytest.mark.parametrize("page", [page for page in PAGES if page != "CHANGELOG.md"])


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())


def mentions(page, pattern):
    spans = (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page)))
    return {found for span in spans for found in re.findall(pattern, span)}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_files_of_the_checkout(page):
    paths = mentions(page, r"^(?:bench|examples|include|python|scripts|src|tests)/[\w./-]*")
    assert [path for path in paths if not any((base / path).exists() for base in (ROOT, (ROOT / page).parent))] == []


def test_make_targets(page):
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert mentions(page, r"^make ([a-z][\w-]*)") <= set(targets)


def test_commands_and_their_flags(page):
    for command, flag in mentions(page, r"^vonk ([a-z]+)(?: \[?(--[a-z-]+))?"):
        described = run([VONK, command, "--help"])
        assert described.returncode == 0 and flag in f"{described.stdout} --help", (command, flag)


def test_settings(page):
    listed = mentions("docs/settings.md", r"^[\w.]+") | {"spark.scheduler.pool", "vonk.h", "vonk.key"}
    named = mentions(page, r"^((?:spark|vonk)\.[a-z][\w.]*\w)(?:=|$)")
    assert {name for name in named - listed if not name.startswith("vonk.errors.")} == set()


def test_c_names(page):
    sources = "".join(path.read_text() for folder in ("include", "src") for path in (ROOT / folder).rglob("*.h"))
    named = mentions(page, r"^(?:vonk_[a-z_0-9]+|VONK_[A-Z_]+)\b")
    assert [name for name in named if name not in sources] == []
