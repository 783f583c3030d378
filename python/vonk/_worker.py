"""The fork server, and the workers that it forks.

A driver has threads and cannot fork safely, so it starts one fresh interpreter, which imports vonk and then forks a
worker for each request. The server serves every context of that driver, and ends with it. launcher.c is its client.
"""

from __future__ import annotations

import marshal
import os
import sys

from vonk import interpreters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import NoReturn

_SOCKET = 3
_SPAWN, _REAP, _HASH_NONE = 0, 1, 2
_ENVIRONMENT_PREFIX = "spark.executorEnv."
_STACK_BYTES = 64 << 20
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[2:]; from vonk._worker import serve; serve(int(sys.argv[1]))"


# In the driver.


def server_command() -> tuple[list[bytes], list[bytes]]:
    """The server's arguments and environment."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    path = interpreters.worker_path()
    arguments = [
        interpreters.for_workers()[0],
        "-c",
        _BOOTSTRAP,
        str(os.getpid()),
        *path,
        *([] if home in path else [home]),
    ]
    environment = os.environb | {b"PYTHONHASHSEED": b"0"}
    # `ps` shows what a process started with. Workers get these later, with their `surroundings`.
    shown = [b"=".join(entry) for entry in environment.items() if not entry[0].startswith((b"AWS_", b"VONK_CONF_"))]
    return [*map(os.fsencode, arguments)], shown


def surroundings(settings: dict[str, str]) -> bytes:
    """What a context's workers take over from the driver."""
    added = {
        key.removeprefix(_ENVIRONMENT_PREFIX): value
        for key, value in settings.items()
        if key.startswith(_ENVIRONMENT_PREFIX)
    }
    # Each worker has a core to itself, so NumPy must not start a thread for every core in each.
    environment = {"OMP_NUM_THREADS": settings.get("spark.task.cpus", "1"), **os.environ, **added}
    environment["PYTHONHASHSEED"] = "0"
    path = interpreters.worker_path() + [folder for folder in added.get("PYTHONPATH", "").split(os.pathsep) if folder]
    return marshal.dumps((environment, path, [*map(str, sys.argv)]))


def description(settings: dict[str, str]) -> bytes:
    """The same for workers on other hosts, which `_remote.work` reads."""
    facts = settings.get("spark.task.cpus", "1"), interpreters.worker_path(), [*map(str, sys.argv)]
    return f"{interpreters.VERSION}\n{marshal.dumps(facts).hex()}".encode()


# In the server.


def serve(driver: int) -> NoReturn:
    import _socket
    import gc
    import select

    gc.disable()
    from vonk import _engine, _garbage, _hooks, _keys, _passes, _records, _reducers  # noqa: F401 (for the workers)

    _engine.preload()
    gc.freeze()
    gc.enable()
    requests = _socket.socket(fileno=_SOCKET)
    # A forked copy of the driver could keep the socket open.
    driver_ends = _engine.watch_process(os.getppid())
    os.dup2(1, 2)  # which leads nowhere: whoever reads the driver's output must not wait for this process
    while os.getppid() == driver and driver_ends not in select.select([requests, driver_ends], [], [])[0]:
        try:
            _answer(requests, driver_ends)
        except (ConnectionError, EOFError):
            break
    os._exit(0)


def _answer(requests: socket, driver_ends: int) -> None:
    import _socket

    head, attached, _, _ = requests.recvmsg(8, _socket.CMSG_SPACE(12), _socket.MSG_WAITALL)
    if len(head) < 8:
        raise EOFError
    kind, number = memoryview(head).cast("i")
    if kind == _HASH_NONE:
        requests.sendall(hash(None).to_bytes(8, sys.byteorder, signed=True))
        return
    if kind == _SPAWN:
        files = list(memoryview(attached[0][2]).cast("i"))
        reply = _fork(requests.recv(number, _socket.MSG_WAITALL), files, [requests.fileno(), driver_ends])
    else:
        try:
            reply = os.waitpid(number, 0)[1]
        except ChildProcessError:  # an earlier server's
            reply = -1
    requests.sendall(reply.to_bytes(4, sys.byteorder, signed=True))


def _fork(request: bytes, files: list[int], servers_own: list[int]) -> int:
    """The worker's process id, or minus an error's number."""
    try:
        pid = os.fork()
    except OSError as error:
        pid = -(error.errno or 1)
    if pid == 0:
        from vonk import _engine

        _engine.set_none_hash(int.from_bytes(request[:8], sys.byteorder, signed=True))
        folder, output, errors = files
        os.fchdir(folder)
        os.dup2(output, 1)
        os.dup2(errors, 2)
    for file in files + (servers_own if pid == 0 else []):
        os.close(file)
    return pid or work(*request[8:].split(b"\0", 1))


# In a worker.


def work(invitation: bytes, packed: bytes) -> NoReturn:
    status = 1
    try:
        from vonk import _engine

        _take_over(*marshal.loads(packed))
        status = _engine.run_executor(invitation, _prepare_signals())
        tidy()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def _take_over(environment: dict[str, str], path: list[str], arguments: list[str]) -> None:
    import resource
    import time

    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
    time.tzset()
    sys.path[:] = path
    sys.argv[:] = arguments
    sys.path_importer_cache.clear()
    # The server's streams know where its files were, and whether they could seek.
    for name, file in (("stdout", 1), ("stderr", 2)):
        old = getattr(sys, name)
        new = open(file, "w", 1, old.encoding, old.errors, closefd=False)  # noqa: SIM115 (it lasts as the process does)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if soft != resource.RLIM_INFINITY and soft < _STACK_BYTES:
        wanted = _STACK_BYTES if hard == resource.RLIM_INFINITY else min(hard, _STACK_BYTES)
        resource.setrlimit(resource.RLIMIT_STACK, (wanted, hard))


def _prepare_signals() -> int:
    """Returns the signal that interrupts a killed task."""
    import _signal  # type: ignore[import-not-found]

    from vonk import _engine

    kill_signal = int(_signal.SIGRTMIN) + 7
    _signal.signal(kill_signal, _engine.stop_if_killed)
    _signal.signal(_signal.SIGINT, _engine.stop_if_killed)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGINT])
    return kill_signal


def tidy() -> None:
    """After each task."""
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105 (contextlib is slow to import)
            stream.flush()
        except (AttributeError, OSError, ValueError):  # a task may have closed or replaced it
            pass
