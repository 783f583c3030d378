"""Hadoop's sequence files, version 6: plain, with each value compressed, or compressed in blocks.

A random 16-byte marker from the header recurs between records. A split owns what follows each marker that starts inside
it, and the first split also what follows the header.
"""

from __future__ import annotations

import bz2
import gzip
import hashlib
import itertools
import mmap
import struct
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any, NamedTuple

from vonk import hadoop
from vonk.formats import writables
from vonk.formats.writables import (
    INT,
    Readable,
    Writable,
    decode_all,
    encode_text,
    read_exactly,
    read_int,
    read_text,
    read_varint,
)

_MAGIC = b"SEQ\x06"
_ESCAPE = INT.pack(-1)  # in place of a record's length: the marker follows
_LENGTHS = struct.Struct(">ii")
_BYTES_BETWEEN_MARKERS = 1 << 16
_PAIRS_TO_CHOOSE_TYPES = 1024
_Code = Callable[[bytes], bytes]
_Run = tuple[list[bytes], list[bytes]]  # the keys and the values of some pairs
_CODECS: dict[str | None, tuple[_Code, _Code]] = {
    None: (bytes, bytes),
    "deflate": (zlib.compress, zlib.decompress),
    "gzip": (lambda data: gzip.compress(data, 6, mtime=0), gzip.decompress),
    "bzip2": (bz2.compress, bz2.decompress),
}


class Split(NamedTuple):
    path: str
    start: int
    end: int
    contents: bytes | None = None  # of the whole file, if it cannot be opened here


class _Header(NamedTuple):
    key: Writable
    value: Writable
    in_blocks: bool
    decompress: _Code
    marker: bytes


def _read_header(file: Readable) -> _Header:
    if file.read(len(_MAGIC)) != _MAGIC:
        raise ValueError("it is not a SequenceFile of version 6")
    key, value = writables.named(read_text(file)), writables.named(read_text(file))
    is_compressed, in_blocks = read_exactly(file, 2)
    _, decompress = _CODECS[hadoop.compression_of(read_text(file) if is_compressed else None)]
    for _ in range(2 * read_int(file)):  # the metadata
        read_text(file)
    return _Header(key, value, bool(in_blocks), decompress, read_exactly(file, 16))


def _read_block(file: Readable, header: _Header) -> _Run:
    count = read_varint(file)

    def section() -> BytesIO:
        return BytesIO(header.decompress(read_exactly(file, read_varint(file))))

    def column() -> list[bytes]:
        sizes, items = section(), section()
        listed = sizes.getvalue()
        if len(listed) == count and listed.isascii() and sum(listed) == len(items.getvalue()):  # a byte for each size
            return list(map(items.read, listed))
        return [read_exactly(items, read_varint(sizes)) for _ in range(count)]

    return column(), column()


def _read_records(file: mmap.mmap, header: _Header) -> _Run:
    """At least one, and none past the next marker."""
    keys, values, at, length = [], [], file.tell(), len(file)
    stop, lengths_at = min(at + _BYTES_BETWEEN_MARKERS, length), _LENGTHS.unpack_from
    while at < stop:
        size, key_size = lengths_at(file, at)
        if size == -1:
            break
        start = at + 8
        at, middle = start + size, start + key_size
        if not start <= middle <= at <= length:
            raise ValueError("it ends in the middle of a record" if at > length else "a length is negative")
        keys.append(file[start:middle])
        values.append(file[middle:at])
    file.seek(at)
    return keys, values if header.decompress is bytes else list(map(header.decompress, values))


def _read_runs(file: mmap.mmap, header: _Header, split: Split) -> Iterator[_Run]:
    if split.start:
        found = file.find(_ESCAPE + header.marker, max(split.start, file.tell()), split.end + 19)
        file.seek(len(file) if found < 0 else found)
    while (position := file.tell()) < len(file):
        if read_int(file) != -1:
            file.seek(position)
            yield _read_records(file, header)
        elif read_exactly(file, 16) != header.marker:
            raise ValueError(f"the marker at byte {position} is damaged")
        elif position >= split.end:
            return
        elif header.in_blocks and file.tell() < len(file):
            yield _read_block(file, header)


def _map(split: Split) -> mmap.mmap:
    if split.contents is None:
        with open(split.path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    mapped = mmap.mmap(-1, len(split.contents))
    mapped[:] = split.contents
    return mapped


def read(split: Split) -> Iterator[tuple[Any, Any]]:
    try:
        with _map(split) as mapped:
            header = _read_header(mapped)
            for keys, values in _read_runs(mapped, header, split):
                yield from zip(decode_all(header.key, keys), decode_all(header.value, values), strict=True)
    except struct.error:
        raise ValueError(f"cannot read the sequence file {split.path}: it ends in the middle of a record") from None
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise ValueError(f"cannot read the sequence file {split.path}: {error}") from None


def _next_group(key_type: Writable, value_type: Writable, pairs: Iterator[Any]) -> list[tuple[bytes, bytes]]:
    """The encoded pairs that go before the next marker."""
    group, size, encode_key, encode_value = [], 0, key_type.encode, value_type.encode
    for key, value in pairs:
        encoded_key = None
        try:
            encoded_key = encode_key(key)
            encoded_value = encode_value(value)
        except (TypeError, OverflowError, struct.error) as error:
            item, kind = (key, key_type) if encoded_key is None else (value, value_type)
            cure = "saveAsHadoopFile takes a keyClass and a valueClass"
            raise TypeError(f"{item!r:.80} does not fit the file's {kind.name} ({error}); {cure}") from None
        group.append((encoded_key, encoded_value))
        size += 8 + len(encoded_key) + len(encoded_value)
        if size >= _BYTES_BETWEEN_MARKERS:
            break
    return group


def _block(pairs: list[tuple[bytes, bytes]], compress: _Code) -> bytes:
    parts = [writables.encode_varint(len(pairs))]
    for column in zip(*pairs, strict=True):
        for section in (b"".join(writables.encode_varint(len(item)) for item in column), b"".join(column)):
            packed = compress(section)
            parts += writables.encode_varint(len(packed)), packed
    return b"".join(parts)


def _records(pairs: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join([_LENGTHS.pack(len(key) + len(value), len(key)) + key + value for key, value in pairs])


def _choose_types(names: tuple[str | None, str | None], pairs: Iterator[Any]) -> tuple[list[Writable], list[Any]]:
    """Also returns the pairs that it had to read. Only integers need more than one, to choose their width."""
    ahead = [(key, value) for key, value in itertools.islice(pairs, 1)]
    if ahead and not all(names) and all(isinstance(side, int | float | str | bytes | None) for side in ahead[0]):
        ahead += [(key, value) for key, value in itertools.islice(pairs, _PAIRS_TO_CHOOSE_TYPES)]
    columns = [[pair[side] for pair in ahead] for side in (0, 1)]
    types = [writables.named(name) if name else writables.fitting(columns[side]) for side, name in enumerate(names)]
    return types, ahead


def write(key_class: str | None, value_class: str | None, codec: str | None, pairs: Iterator[Any]) -> Iterator[bytes]:
    """The bytes of a file that holds these pairs. With a codec it is compressed in blocks."""
    (key_type, value_type), ahead = _choose_types((key_class, value_class), pairs)
    compress, _ = _CODECS[hadoop.compression_of(codec)]

    def groups() -> Iterator[bytes]:
        rest = itertools.chain(ahead, pairs)
        while group := _next_group(key_type, value_type, rest):
            yield _block(group, compress) if codec else _records(group)

    rest = groups()
    first = list(itertools.islice(rest, 1))
    # Drawn from the data, so that output is repeatable and yet a file stored inside this one has another marker.
    marker = hashlib.blake2b(b"".join(first), digest_size=16).digest()
    names = encode_text(key_type.name) + encode_text(value_type.name)
    yield _MAGIC + names + (b"\1\1" + encode_text(codec) if codec else b"\0\0") + INT.pack(0) + marker
    for group in itertools.chain(first, rest):
        yield _ESCAPE + marker + group
