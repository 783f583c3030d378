"""`make install` into a staging folder, which is then moved, and used as a stranger to the checkout would."""

import re

import pytest
from manual import Reader, shown, shown_file
from workloads import ROOT, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    staging = {"PREFIX": "/opt/vonk", "DESTDIR": f"{folder}/staged"}
    Reader(ROOT, setup='sudo() { "$@"; }', env=staging).follow(*shown("install"))
    return (folder / "staged/opt/vonk").rename(folder / "moved")


@pytest.fixture
def shell(prefix, tmp_path):
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "PYTHONPATH": ""}
    reader = Reader(tmp_path, setup="", env=env)
    reader.follow(shown_file("lines.c"))
    (tmp_path / "text").write_text("to be\nor not\nto be\n")
    return reader.type


def needs_the_library(shell, program):
    return bool(re.search(r"NEEDED +libvonk\.so\.\d", shell(f"objdump -p {program}")))


def test_pkg_config(shell):
    [block] = shown("link")
    shell(block.text)
    for program in "shared", "static", "alone", "plus":
        assert shell(f"./{program} text; gzip -kf text; ./{program} text.gz") == "3 lines\n" * 2
        assert needs_the_library(shell, program) == (program in ("shared", "plus"))
    for program in "shared", "static", "plus":
        assert shell(f"vonk submit --master 'local-cluster[2,1,512]' ./{program} text") == "3 lines\n"


def test_find_package(shell, prefix, tmp_path):
    [project] = shown("find-package")
    (tmp_path / "CMakeLists.txt").write_text(project.text)
    shell(f"cmake -G Ninja -B out -DCMAKE_PREFIX_PATH={prefix}; ninja -C out")
    assert shell("out/shared text; out/static text") == "3 lines\n" * 2
    assert needs_the_library(shell, "out/shared") and not needs_the_library(shell, "out/static")


def test_the_command_uses_the_installed_package(shell, prefix, tmp_path):
    (tmp_path / "job.py").write_text(
        "import pyspark, vonk\nprint(pyspark.SparkContext().textFile('text').distinct().count(), vonk.__file__)"
    )
    wanted = f"2 {prefix}/lib/vonk/python/vonk/__init__.py\n"
    assert shell("vonk submit job.py; vonk run spark-submit job.py") == wanted * 2


@pytest.mark.parametrize("library", ["--dynamic lib/libvonk.so", "lib/libvonk.a"])
def test_every_symbol_is_ours(shell, prefix, library):
    symbols = shell(f"cd {prefix}; nm --extern-only --defined-only --format=just-symbols {library}").split()
    assert "vonk_start" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("vonk_")] == []


def test_no_installed_text_names_the_checkout(prefix):
    assert run(["grep", "-rlIF", "-e", str(ROOT), "-e", "/opt/vonk", prefix]).stdout == ""


def commands(shell):
    return re.findall(r"^  (\w+)", shell("vonk --help"), re.M)


@pytest.fixture
def press_tab(shell, prefix):
    def offered(typed):
        words = ["vonk", *typed.split()]
        press = f"COMP_WORDS=(vonk {typed}); COMP_CWORD={len(words) - 1}; _vonk vonk {words[-1]} {words[-2]}"
        script = prefix / "share/bash-completion/completions/vonk"
        return shell(f"set +e; . {script}; {press}; printf '%s ' ${{COMPREPLY[*]}}").split()

    return offered


def test_the_man_page_has_every_command_and_flag(shell, prefix, press_tab):
    page = (prefix / "share/man/man1/vonk.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"^\.SS vonk (\w+)\n(.*?)^\.fi", page, re.M | re.S))
    assert list(sections) == commands(shell)
    for command, section in sections.items():
        described = section + sections["submit"] * ("those of vonk submit" in section)
        assert [flag for flag in press_tab(f"{command} -") if flag not in f"{described} --help"] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("su", "submit"),
        ("submit --mas", "--master"),
        ("submit --p", "--properties-file --py-files"),
        ("run --master loc", "local local-cluster"),
        ("executor --dr", "--driver"),
        ("ui -", "--help --port"),
        ("report -", "--help -o"),
        ("submit te", ""),
    ],
)
def test_completion(press_tab, typed, offered):
    assert sorted(press_tab(typed)) == offered.split()


@pytest.mark.parametrize("command", ["submit", "executor"])
def test_each_offered_flag_is_known(shell, press_tab, command):
    """A flag that was taken lets the command go on to the unknown one after it."""
    for flag in set(press_tab(f"{command} -")) - {"--deploy-mode", "--properties-file"}:
        assert "--unknown" in shell(f"vonk {command} {flag} --name=x --unknown", succeeds=False), flag


def test_missing_libraries_are_named_with_their_packages(tmp_path):
    hide = ["-DCMAKE_DISABLE_FIND_PACKAGE_BZip2=ON"]
    done = run(["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, *hide], env={"PKG_CONFIG_LIBDIR": str(tmp_path)})
    assert done.returncode != 0
    named = re.search(r"apt-get install (.*)", done.stderr)[1].split()
    listed = run([ROOT / "scripts/install-packages.sh", "list"]).stdout.split()
    assert set(named) == {package for package in listed if re.fullmatch(r"z?lib.*-dev", package)}
