"""Hadoop's basic Writable types."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, NamedTuple, Protocol

from vonk.errors import refuse

PACKAGE = "org.apache.hadoop.io."
INT = struct.Struct(">i")
_READ_STEP = 1 << 24


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(NamedTuple):
    """How one Java class is stored."""

    name: str
    read: Callable[[Readable], Any]
    encode: Callable[[Any], bytes]
    code: str = ""  # for `struct`, if it is one number


def read_exactly(source: Readable, size: int) -> bytes:
    """A damaged length cannot make this allocate much more than the source holds."""
    if size < 0:
        raise ValueError("a length is negative")
    if size > _READ_STEP:
        return b"".join(read_exactly(source, min(_READ_STEP, size - at)) for at in range(0, size, _READ_STEP))
    data = source.read(size)
    if len(data) < size:
        raise ValueError("it ends in the middle of a record")
    return data


def read_int(source: Readable) -> int:
    return int.from_bytes(read_exactly(source, 4), "big", signed=True)


def _read_byte(source: Readable) -> int:
    return int.from_bytes(read_exactly(source, 1), "big", signed=True)


def read_varint(source: Readable) -> int:
    """From -112 to 127 the first byte is the number; otherwise it gives the sign and how many bytes follow."""
    first = _read_byte(source)
    if first >= -112:
        return first
    negative = first < -120
    magnitude = int.from_bytes(read_exactly(source, (-120 if negative else -112) - first), "big")
    return ~magnitude if negative else magnitude


def encode_varint(number: int) -> bytes:
    if -112 <= number <= 127:
        return number.to_bytes(1, "big", signed=True)
    digits = struct.pack(">q", ~number if number < 0 else number).lstrip(b"\0")
    return struct.pack("b", (-120 if number < 0 else -112) - len(digits)) + digits


def read_text(source: Readable) -> str:
    return read_exactly(source, read_varint(source)).decode()


def encode_text(text: str) -> bytes:
    data = str.encode(text)
    return encode_varint(len(data)) + data


def _encode_null(value: None) -> bytes:
    if value is not None:
        raise TypeError("it is not None")
    return b""


def _encode_boolean(value: bool) -> bytes:
    if not isinstance(value, bool):
        raise TypeError("it is not a bool")
    return bytes([value])


# The numbers that a MapWritable gives to well-known classes. It lists any other class in its header.
_MAP_IDS = {
    -126: "BooleanWritable",
    -125: "BytesWritable",
    -124: "FloatWritable",
    -123: "IntWritable",
    -122: "LongWritable",
    -121: "MapWritable",
    -119: "NullWritable",
    -116: "Text",
    -114: "VIntWritable",
    -113: "VLongWritable",
}
_MAP_ID_OF = {PACKAGE + name: number for number, name in _MAP_IDS.items()} | {PACKAGE + "DoubleWritable": 1}


def _read_map(source: Readable) -> dict[Any, Any]:
    names = {number: PACKAGE + name for number, name in _MAP_IDS.items()}
    for _ in range(_read_byte(source)):
        number = _read_byte(source)
        names[number] = read_exactly(source, int.from_bytes(read_exactly(source, 2), "big")).decode()

    def item() -> Any:
        number = _read_byte(source)
        return named(names.get(number, f"number {number} inside a MapWritable")).read(source)

    return {item(): item() for _ in range(read_int(source))}


def _encode_map(entries: dict[Any, Any]) -> bytes:
    double = (PACKAGE + "DoubleWritable").encode()
    parts = [struct.pack(">bbH", 1, _MAP_ID_OF[double.decode()], len(double)), double, INT.pack(len(entries))]
    for entry in dict.items(entries):
        for item in entry:
            kind = fitting([item])
            parts += struct.pack("b", _MAP_ID_OF[kind.name]), kind.encode(item)
    return b"".join(parts)


def _fixed(name: str, code: str) -> Writable:
    layout = struct.Struct(">" + code)
    return Writable(
        PACKAGE + name, lambda source: layout.unpack(read_exactly(source, layout.size))[0], layout.pack, code
    )


NULL = Writable(PACKAGE + "NullWritable", lambda source: None, _encode_null)
BYTES = Writable(
    PACKAGE + "BytesWritable",
    lambda source: bytearray(read_exactly(source, read_int(source))),
    lambda data: INT.pack(len(data)) + data,
)
_ALL = {
    writable.name: writable
    for writable in (
        NULL,
        BYTES,
        Writable(PACKAGE + "Text", read_text, encode_text),
        Writable(PACKAGE + "BooleanWritable", lambda source: bool(_read_byte(source)), _encode_boolean),
        Writable(PACKAGE + "VIntWritable", read_varint, encode_varint),
        Writable(PACKAGE + "VLongWritable", read_varint, encode_varint),
        Writable(PACKAGE + "MapWritable", _read_map, _encode_map),
        _fixed("ByteWritable", "b"),
        _fixed("ShortWritable", "h"),
        _fixed("IntWritable", "i"),
        _fixed("LongWritable", "q"),
        _fixed("FloatWritable", "f"),
        _fixed("DoubleWritable", "d"),
    )
}
_FOR_TYPE: list[tuple[Any, str]] = [
    (type(None), "NullWritable"),
    (bool, "BooleanWritable"),
    (float, "DoubleWritable"),
    (str, "Text"),
    (bytes | bytearray, "BytesWritable"),
    (dict, "MapWritable"),
]


def named(name: str) -> Writable:
    """The Writable with this Java class name."""
    return _ALL.get(name) or refuse(f"The Writable class {name}", "Hadoop and the JVM")


def fitting(values: Sequence[Any]) -> Writable:
    """The Writable for the first of these values; for integers, one wide enough for them all."""
    first = values[0] if values else None
    for kind, name in _FOR_TYPE:
        if isinstance(first, kind):
            return _ALL[PACKAGE + name]
    if not isinstance(first, int):
        refuse(f"Writing a {type(first).__name__} to a sequence file", "a Hadoop converter on the JVM")
    narrow = all(-(1 << 31) <= value < 1 << 31 for value in values if isinstance(value, int))
    return _ALL[PACKAGE + ("IntWritable" if narrow else "LongWritable")]


def decode_all(writable: Writable, items: list[bytes]) -> Sequence[Any]:
    """The commonest types are read together, if every item has the length that it should."""
    if writable.code and set(map(len, items)) == {struct.calcsize(">" + writable.code)}:
        return struct.unpack(f">{len(items)}{writable.code}", b"".join(items))
    if writable.read is read_text:
        return [
            item[1:].decode() if 0 < len(item) <= 128 and item[0] == len(item) - 1 else read_text(BytesIO(item))
            for item in items
        ]
    return list(map(writable.read, map(BytesIO, items)))
