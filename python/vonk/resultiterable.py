"""ResultIterable."""

from typing import Any

from vonk._engine import Group


class ResultIterable(Group):  # type: ignore[type-arg]
    """The values of one key. It has a length, can be iterated many times and pickled, and `data` is its list."""

    __slots__ = ()

    def __class_getitem__(cls, item: Any) -> Any:
        return cls
