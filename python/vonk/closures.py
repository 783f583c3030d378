"""Pickles what tasks need, with cloudpickle, and explains what cannot be pickled."""

from __future__ import annotations

import functools
import importlib
import pickle
import sys
from collections.abc import Iterable, Iterator
from io import BytesIO
from types import CodeType, FunctionType, MethodType
from typing import Any

from vonk import _pickling
from vonk.errors import PySparkPicklingError
from vonk.tracebacks import is_ours

# The generators behind `random.random` and `numpy.random.rand`. Copied, they would give every task the same numbers.
_SHARED_GENERATORS = {"Random": ("random", "_inst"), "RandomState": ("numpy.random.mtrand", "_rand")}
_MOST_PROBES = 2000


def _own_generator(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


class Pickler(_pickling.Pickler):
    """cloudpickle, except that a module's own random generator means the one of the process that loads it."""

    def reducer_override(self, obj: Any) -> Any:
        home = _SHARED_GENERATORS.get(type(obj).__name__)
        if home and obj is getattr(sys.modules.get(home[0]), home[1], None):
            return _own_generator, home
        return super().reducer_override(obj)


def dump_each(objects: Iterable[Any], file: BytesIO) -> list[int]:
    """Writes a pickle for each, and returns where they end. A failure says how the bad part was reached."""
    pickler = Pickler(file, pickle.HIGHEST_PROTOCOL)
    ends = []
    for obj in objects:
        try:
            pickler.dump(obj)
        except MemoryError:
            raise
        except Exception as error:
            reason = error if isinstance(error, pickle.PicklingError) else f"{type(error).__name__}: {error}"
            raise PySparkPicklingError("\n  ".join([f"Could not serialize object: {reason}", *_route(obj)])) from None
        ends.append(file.tell())
    return ends


def dumps(obj: Any) -> bytes:
    file = BytesIO()
    dump_each([obj], file)
    return file.getvalue()


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _function_parts(f: FunctionType) -> Iterator[tuple[str | None, Any]]:
    code = f.__code__
    variables = {name: f.__globals__[name] for name in _global_names(code) if name in f.__globals__}
    variables.update(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(f.__defaults__ or ()), strict=False))
    variables.update(f.__kwdefaults__ or {})
    for name, cell in zip(code.co_freevars, f.__closure__ or (), strict=True):
        try:
            variables[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    where = f"function {f.__qualname__} ({code.co_filename}, line {code.co_firstlineno})"
    for name, value in variables.items():
        yield (None if is_ours(code.co_filename) else f"{where} uses the variable '{name}'"), value


def _parts(obj: Any) -> Iterator[tuple[str | None, Any]]:
    """What is pickled along with an object, each with a line for the user unless it is only our wrapping."""
    if isinstance(obj, FunctionType):
        yield from _function_parts(obj)
    elif isinstance(obj, MethodType):
        code = getattr(obj.__func__, "__code__", None)
        where = f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
        yield f"method {getattr(obj, '__qualname__', obj)}{where} uses the variable 'self'", obj.__self__
    elif isinstance(obj, functools.partial):
        yield from ((None, part) for part in (obj.func, obj.args, obj.keywords))
    elif isinstance(obj, dict):
        yield from ((f"the dict holds it under {key!r:.60}", value) for key, value in obj.items())
    elif isinstance(obj, list | tuple | set | frozenset):
        yield from ((None, item) for item in obj)
    elif not type(obj).__module__.startswith("vonk."):
        owner = f"class {obj.__qualname__}" if isinstance(obj, type) else f"the {type(obj).__qualname__} object"
        attributes = getattr(obj, "__dict__", {})
        yield from (
            (f"{owner} has the attribute '{name}'", attributes[name]) for name in attributes if name[:2] != "__"
        )
        if not isinstance(obj, type):
            yield None, type(obj)


def _route(root: Any) -> list[str]:
    """Walks down to a part that fails by itself, backing out of parts that fail only by pointing upwards again."""
    seen = {id(root): root}
    path: list[tuple[str | None, Iterator[tuple[str | None, Any]]]] = [(None, _parts(root))]
    loops = [False]
    for _ in range(_MOST_PROBES):
        line, part = next(path[-1][1], (None, path))
        if part is path:
            if not loops[-1] or len(path) == 1:
                break
            path.pop()
            loops.pop()
        elif _fails(part):
            if id(part) in seen:
                loops[-1] = True
            else:
                seen[id(part)] = part
                path.append((line, _parts(part)))
                loops.append(False)
    return [line for line, _ in path if line][:12]


def _fails(obj: Any) -> bool:
    try:
        Pickler(BytesIO(), pickle.HIGHEST_PROTOCOL).dump(obj)
    except Exception:
        return True
    return False
