"""Turns an added file, folder or archive into bytes, and those into files again."""

from __future__ import annotations

import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from urllib.parse import unquote, urlsplit

from vonk.paths import local_path

FAILURES = (OSError, ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_WEB = ("http://", "https://", "ftp://")
_S3 = ("s3://", "s3a://")
ReadObjects = Callable[[str, bool], list[tuple[str, bytes]]]


def uri_of(source: str) -> str:
    return source if source.startswith(_WEB + _S3) else "file://" + os.path.abspath(local_path(source))


def name_of(uri: str) -> str:
    return unquote(urlsplit(uri).path) if uri.startswith(_WEB) else uri.rstrip("/")


def _tar_of(objects: list[tuple[str, bytes]], folder: str) -> bytes:
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path, data in objects:
            if not path.endswith("/"):  # that only marks a folder
                member = tarfile.TarInfo(path.removeprefix(folder))
                member.size, member.mode = len(data), 0o755
                tar.addfile(member, BytesIO(data))
    return packed.getvalue()


def pack(uri: str, is_archive: bool, recursive: bool, read_objects: ReadObjects) -> tuple[bytes, str]:
    """The bytes, and their form: "plain", "zip" or "tar"."""
    path = uri.removeprefix("file://")
    if uri.startswith(_WEB):
        from urllib.request import urlopen

        with urlopen(uri, timeout=60) as reply:
            data = reply.read()
    elif uri.startswith(_S3):
        objects = read_objects(uri, recursive)
        if uri.endswith("/") or [name for name, _ in objects] != [uri]:
            return _tar_of(objects, uri.rstrip("/") + "/"), "tar"
        data = objects[0][1]
    elif os.path.isdir(path):
        if not recursive:
            raise ValueError("it is a folder, which needs addFile(path, recursive=True)")
        packed = BytesIO()
        with tarfile.open(fileobj=packed, mode="w", dereference=True) as tar:
            tar.add(path, ".")
        return packed.getvalue(), "tar"
    else:
        with open(path, "rb") as file:
            data = file.read()
    return data, "plain" if not is_archive else "zip" if data.startswith(b"PK") else "tar"


def _extract_tar(data: bytes, target: str) -> None:
    with tarfile.open(fileobj=BytesIO(data)) as tar:
        tar.extraction_filter = lambda member, _: member  # older Pythons have no filters, so the check is ours
        root = os.path.realpath(target)
        for member in tar:
            for name in (member.name, member.linkname) if member.islnk() else (member.name,):
                if os.path.commonpath([root, os.path.realpath(os.path.join(root, name))]) != root:
                    raise ValueError(f"its entry {name!r} lies outside the archive's folder")
            member.mode &= 0o755
            tar.extract(member, root, set_attrs=member.isfile())


def _extract_zip(data: bytes, target: str) -> None:
    with zipfile.ZipFile(BytesIO(data)) as archive:
        for member in archive.infolist():
            path = archive.extract(member, target)
            if member.external_attr >> 16 & 0o100:
                os.chmod(path, 0o755)


def unpack(data: bytes, form: str, target: str) -> None:
    """The target appears whole, even if several workers unpack it at once."""
    with tempfile.TemporaryDirectory(prefix=".", dir=os.path.dirname(target)) as staging:
        staged = os.path.join(staging, "entry")
        if form == "plain":
            with open(staged, "wb") as file:
                file.write(data)
            os.chmod(staged, 0o755)  # added scripts are run by `pipe`
        else:
            os.mkdir(staged)
            (_extract_zip if form == "zip" else _extract_tar)(data, staged)
        try:
            os.rename(staged, target)
        except OSError:
            if not os.path.isdir(target):
                raise
