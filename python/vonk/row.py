"""Row."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from vonk import _engine
from vonk.errors import PySparkAttributeError, PySparkKeyError, PySparkRuntimeError, PySparkTypeError, PySparkValueError

__all__ = ["Row", "_create_row"]
_POSITIONS = (int, slice)


class Row(tuple[Any, ...]):
    """A tuple whose items also have names: `Row(x=1).x`, `row["x"]` and `row[0]` are the same.

    A row of bare names is a template: `Row("x", "y")(1, 2)` is `Row(x=1, y=2)`.
    """

    __fields__: list[str]
    __getattribute__ = _engine.row_attribute

    def __new__(cls, *args: Any, **kwargs: Any) -> Row:
        if args and kwargs:
            raise PySparkValueError("a Row takes positional or named values, not both")
        row = tuple.__new__(cls, args or kwargs.values())
        if kwargs:
            row.__dict__["__fields__"] = list(kwargs)
        return row

    def _names(self) -> list[str] | None:
        return vars(self).get("__fields__")

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by name. With `recursive`, rows inside it become dicts too."""
        names = self._names()
        if names is None:
            raise PySparkTypeError("this Row has no field names")
        return dict(zip(names, map(_plain, self) if recursive else self, strict=False))

    def __call__(self, *args: Any) -> Row:
        if len(args) > len(self):
            raise PySparkValueError(f"{self!r} has {len(self)} fields, too few for {args!r}")
        return _create_row(self, args)

    def __contains__(self, item: object) -> bool:
        names = self._names()
        return super().__contains__(item) if names is None else item in names

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, _POSITIONS):
            return tuple.__getitem__(self, item)
        try:
            return tuple.__getitem__(self, self.__dict__["__fields__"].index(item))
        except IndexError:
            raise PySparkKeyError(item) from None
        except (KeyError, ValueError):
            raise PySparkValueError(item) from None

    def __getattr__(self, name: str) -> Any:
        try:
            return tuple.__getitem__(self, self.__dict__["__fields__"].index(name))
        except (LookupError, ValueError):
            raise PySparkAttributeError(f"this Row has no field {name!r}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("a Row is read-only")
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        names = self._names()
        return (Row, tuple(self)) if names is None else (_create_row, (names, tuple(self)))

    def __repr__(self) -> str:
        names = self._names()
        if names is None:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(names, self, strict=False))})"


def _create_row(names: Iterable[str], values: Iterable[Any]) -> Row:
    """Spark's pickle files name this function."""
    row = tuple.__new__(Row, values)
    vars(row)["__fields__"] = list(names)
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(True)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
