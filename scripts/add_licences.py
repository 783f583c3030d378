"""add_licences.py WHEEL FOLDER LINKER_INPUTS...: copies a wheel, adding the licence of each library that it carries.

Those are its shared libraries, and the system's archives that the linker read. Debian's packages supply the texts.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True)


def shared_libraries(unpacked: Path) -> set[str]:
    """By their own names, without the hash that auditwheel adds."""
    return {re.sub(r"-[0-9a-f]{8}\.", ".", path.name, count=1) for path in unpacked.rglob("lib*.so*")}


def system_archives(linker_inputs: list[str]) -> set[str]:
    """The build's own files have relative paths there."""
    words = (word for listing in linker_inputs for word in Path(listing).read_text().split())
    return {Path(word).name for word in words if word.startswith("/") and word.endswith(".a")}


def field(package: str, layout: str) -> str:
    return output("dpkg-query", "--show", f"--showformat={layout}", package)


def packages_with(library: str) -> set[str]:
    """Those of this architecture, leaving out the packages of cross compilers."""
    owners = (line.partition(": ")[0] for line in output("dpkg-query", "--search", f"*/{library}").splitlines())
    architecture = output("dpkg", "--print-architecture").strip()
    found = {package for package in owners if field(package, "${Architecture}") == architecture}
    if not found:
        sys.exit(f"The licence of {library} is not known: no Debian package installed it.")
    return found


def copy_licences(libraries: set[str], folder: Path) -> None:
    index = ["Library\tLicence\tDebian's source package, from https://sources.debian.org"]
    for library in sorted(libraries):
        for package in sorted(packages_with(library)):
            name = package.partition(":")[0]
            notice = Path(shutil.copyfile(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt"))
            for mentioned in re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text(errors="replace")):
                if (COMMON_LICENCES / mentioned).exists():
                    shutil.copyfile(COMMON_LICENCES / mentioned, folder / mentioned)
            source = field(package, "${source:Package} ${source:Version}")
            index.append(f"{library}\t{notice.name}\t{source}")
    (folder / "INDEX.tsv").write_text("\n".join(index) + "\n")


def main(wheel: str, destination: str, *linker_inputs: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        [unpacked] = Path(scratch).iterdir()
        [about] = unpacked.glob("*.dist-info")
        (folder := about / "licenses/bundled").mkdir(parents=True)
        copy_licences(shared_libraries(unpacked) | system_archives(list(linker_inputs)), folder)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, unpacked)


if __name__ == "__main__":
    main(*sys.argv[1:])
