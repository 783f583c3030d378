"""The class names and settings by which programs ask for Hadoop's formats."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from vonk.conf import SparkConf
from vonk.errors import refuse

_CODECS = {
    "org.apache.hadoop.io.compress.GzipCodec": "gzip",
    "org.apache.hadoop.io.compress.BZip2Codec": "bzip2",
    "org.apache.hadoop.io.compress.DefaultCodec": "deflate",
    "org.apache.hadoop.io.compress.DeflateCodec": "deflate",
}
DEFAULT_CODEC = "org.apache.hadoop.io.compress.DefaultCodec"

_OLD_KEYS = {
    "mapreduce.input.fileinputformat.inputdir": "mapred.input.dir",
    "mapreduce.job.output.key.class": "mapred.output.key.class",
    "mapreduce.job.output.value.class": "mapred.output.value.class",
    "mapreduce.job.outputformat.class": "mapred.output.format.class",
    "mapreduce.output.fileoutputformat.compress": "mapred.output.compress",
    "mapreduce.output.fileoutputformat.compress.codec": "mapred.output.compression.codec",
    "mapreduce.output.fileoutputformat.outputdir": "mapred.output.dir",
    "mapreduce.output.textoutputformat.separator": "mapred.textoutputformat.separator",
}


def settings(conf: SparkConf, given: Mapping[str, Any] | None) -> dict[str, str]:
    """The context's spark.hadoop.* settings, under those given to one call."""
    return conf._under("spark.hadoop.") | {key: str(value) for key, value in (given or {}).items()}


def setting(values: Mapping[str, str], key: str, default: str) -> str:
    """A value by its key, or by the name that the key had in Hadoop 1."""
    return values.get(key, values.get(_OLD_KEYS.get(key, key), default))


def compression_of(codec: str | None) -> str | None:
    return codec and (_CODECS.get(codec) or refuse(f"The codec {codec}", "Hadoop and the JVM"))


def is_text_format(name: str, direction: str) -> bool:
    """True for the text format and False for sequence files, in either API. `direction` is Input or Output."""
    for package in ("org.apache.hadoop.mapred", f"org.apache.hadoop.mapreduce.lib.{direction.lower()}"):
        if name in (f"{package}.Text{direction}Format", f"{package}.SequenceFile{direction}Format"):
            return ".Text" in name
    refuse(f"The format {name}", "Hadoop and the JVM")


def refuse_converters(*converters: str | None) -> None:
    for converter in filter(None, converters):
        refuse(f"The converter {converter}", "Hadoop and the JVM")


def check_writables(*names: str | None) -> None:
    from vonk.formats import writables

    for name in filter(None, names):
        writables.named(name)


def java_text(value: object) -> str:
    """What TextOutputFormat writes for the Writable that a value becomes."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes | bytearray):
        return value.hex(" ")
    if not isinstance(value, float) or value == 0 or 1e-3 <= abs(value) < 1e7:
        return str(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "Infinity").replace("nan", "NaN")
    from decimal import Decimal

    digits, exponent = f"{Decimal(str(value)).normalize():e}".split("e")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
