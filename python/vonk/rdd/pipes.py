"""The task's side of `RDD.pipe`.

One thread both feeds and drains the command, because only the task's own thread may pull records. An exception from
upstream therefore simply passes through, and ends the command on its way.
"""

from __future__ import annotations

import os
import selectors
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from itertools import islice
from typing import IO

from vonk.errors import PySparkRuntimeError

_CHUNK_BYTES = 1 << 16
_LINES_AT_ONCE = 32


def _next_chunk(records: Iterator[object]) -> bytes:
    pieces, size = [], 0
    while size < _CHUNK_BYTES and (lines := [str(each).rstrip("\n") for each in islice(records, _LINES_AT_ONCE)]):
        pieces.append("\n".join(lines) + "\n")
        size += len(pieces[-1])
    return "".join(pieces).encode()


def _exchange(records: Iterator[object], stdin: IO[bytes], stdout: IO[bytes]) -> Iterator[bytes]:
    """Writes the records, or as many as the command will take, and yields what it prints."""
    os.set_blocking(stdin.fileno(), False)
    unsent = memoryview(b"")
    with selectors.DefaultSelector() as selector:
        selector.register(stdin, selectors.EVENT_WRITE)
        selector.register(stdout, selectors.EVENT_READ)
        while selector.get_map():
            for ready, _ in selector.select():
                if ready.fileobj is stdout:
                    if chunk := os.read(ready.fd, _CHUNK_BYTES):
                        yield chunk
                    else:
                        selector.unregister(stdout)
                    continue
                unsent = unsent or memoryview(_next_chunk(records))
                try:
                    sent = os.write(ready.fd, unsent)
                except BrokenPipeError:
                    sent = 0
                unsent = unsent[sent:]
                if not sent:
                    selector.unregister(stdin)
                    stdin.close()


def _lines(chunks: Iterator[bytes]) -> Iterator[str]:
    unfinished = bytearray()
    for chunk in chunks:
        end = chunk.rfind(b"\n")
        if end >= 0:
            yield from (unfinished + chunk[:end]).decode().split("\n")
            unfinished.clear()
        unfinished += chunk[end + 1 :]
    if unfinished:
        yield unfinished.decode()


def through_command(command: str, env: dict[str, str], check: bool | None, records: Iterator[object]) -> Iterator[str]:
    words = shlex.split(command)
    # Spark looks only on the PATH in `env`, or else the system's. The task's own is a last resort.
    program = shutil.which(words[0], path=env.get("PATH", os.defpath)) or shutil.which(words[0])
    with subprocess.Popen(words, 0, program, subprocess.PIPE, subprocess.PIPE, env=env) as process:
        assert process.stdin and process.stdout
        try:
            yield from _lines(_exchange(records, process.stdin, process.stdout))
        except BaseException:
            process.kill()
            raise
    status = process.returncode
    if status and (check or (check is None and status != 1)):
        ending = f"exited with status {status}" if status > 0 else f"was killed: {signal.strsignal(-status)}"
        raise PySparkRuntimeError(f"the piped command `{command}` {ending}; pipe(..., checkCode=False) ignores that")
