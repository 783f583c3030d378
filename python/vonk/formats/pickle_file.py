"""Spark's pickle files: sequence files whose values are Java-serialized byte[][], of pickled lists of records."""

from __future__ import annotations

import importlib
import itertools
import pickle
import pkgutil
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from vonk import _engine
from vonk.closures import Pickler
from vonk.compat.imports import module_for
from vonk.formats import sequence_file
from vonk.formats.writables import BYTES, INT, NULL, read_exactly, read_int

_PROTOCOL = 5
_BATCH_RECORDS = 1024
_BATCH_BYTES = 1 << 16

_ARRAY = b"\x75"
_REFERENCE = b"\x71"
_FIRST_HANDLE = 0x7E0000
# The stream's magic, then the class descriptions of byte[][] and byte[].
_OUTER = b"\xac\xed\x00\x05" + _ARRAY + b"\x72\x00\x03[[B" + bytes.fromhex("4bfd19156767db37 020000 7870")
_INNER_CLASS = b"\x72\x00\x02[B" + bytes.fromhex("acf317f8060854e0 020000 7870")
_INNER_CLASS_AGAIN = _REFERENCE + INT.pack(_FIRST_HANDLE + 2)

# Where Spark keeps what our pickles refer to.
_SPARK_MODULES = {
    "vonk.row": "pyspark.sql.types",
    "vonk.resultiterable": "pyspark.resultiterable",
    "vonk.statcounter": "pyspark.statcounter",
    "cloudpickle.cloudpickle": "pyspark.cloudpickle.cloudpickle",
    "cloudpickle.cloudpickle_fast": "pyspark.cloudpickle.cloudpickle",
}


class _SparkPickler(Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if callable(obj) and (module := _SPARK_MODULES.get(getattr(obj, "__module__", ""))):
            name = getattr(obj, "__qualname__", None)
            if isinstance(name, str):
                return pkgutil.resolve_name, (f"{module}:{name}",)
        return super().reducer_override(obj)


def _find(path: str) -> Any:
    """Resolves `module:name`, with Spark's modules meaning ours even where `import pyspark` does not."""
    module, _, name = path.partition(":")
    if module.startswith("pyspark.cloudpickle"):
        # Before version 3, cloudpickle had half of these in a second module.
        home = importlib.import_module("cloudpickle.cloudpickle")
        return getattr(home if hasattr(home, name) else importlib.import_module("cloudpickle.cloudpickle_fast"), name)
    return getattr(module_for(module), name) if module.startswith("pyspark.") else pkgutil.resolve_name(path)


class _SparkUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("pkgutil", "resolve_name"):
            return _find
        return _find(f"{module}:{name}") if module.startswith("pyspark.") else super().find_class(module, name)


def _values(records: Iterator[Any]) -> Iterator[tuple[None, bytes]]:
    """Each record is copied before the next is made, since a generator may hand out one object again and again."""
    while True:
        batch, size = [], 0
        for record in itertools.islice(records, _BATCH_RECORDS):
            batch.append(_engine.encode(record))
            if (size := size + len(batch[-1])) > _BATCH_BYTES:
                break
        if not batch:
            return
        file = BytesIO()
        _SparkPickler(file, _PROTOCOL).dump(list(map(_engine.decode, batch)))
        yield None, b"".join((_OUTER, INT.pack(1), _ARRAY, _INNER_CLASS, INT.pack(file.tell()), file.getvalue()))


def write(records: Iterator[Any]) -> Iterator[bytes]:
    """The bytes of a file that holds these records."""
    return sequence_file.write(NULL.name, BYTES.name, None, _values(records))


def read(split: sequence_file.Split) -> Iterator[Any]:
    for _, value in sequence_file.read(split):
        try:
            batches = _batches(value if isinstance(value, bytes | bytearray) else b"")
        except ValueError:
            raise ValueError(f"{split.path} is a sequence file, but not one from saveAsPickleFile") from None
        for batch in batches:
            yield from _SparkUnpickler(BytesIO(batch)).load()


def _batches(value: bytes | bytearray) -> list[bytes]:
    source = BytesIO(value)

    def after(wanted: bytes) -> int:
        if source.read(len(wanted)) != wanted:
            raise ValueError
        return read_int(source)

    classes = itertools.chain([_INNER_CLASS], itertools.repeat(_INNER_CLASS_AGAIN))
    return [read_exactly(source, after(_ARRAY + next(classes))) for _ in range(after(_OUTER))]
