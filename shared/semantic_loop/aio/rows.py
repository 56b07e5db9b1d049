"""What stands for an iterator in async code."""

from collections.abc import AsyncIterator, Callable, Generator
from functools import wraps
from inspect import signature
from typing import Any, Generic, ParamSpec, TypeVar

_P = ParamSpec("_P")
_Row = TypeVar("_Row")


class Rows(Generic[_Row]):
    """Read them as they come with `async for`, or await them all as a list."""

    def __init__(self, rows: AsyncIterator[_Row]) -> None:
        self._rows = rows

    def __aiter__(self) -> AsyncIterator[_Row]:
        return self._rows

    def __await__(self) -> Generator[Any, None, list[_Row]]:
        return self._all().__await__()

    async def _all(self) -> list[_Row]:
        return [row async for row in self._rows]


def returning_rows(
    read: Callable[_P, AsyncIterator[_Row]], like: Callable[..., object]
) -> Callable[_P, Rows[_Row]]:
    """`read` as a method that returns `Rows`, with the name, arguments and docstring of `like`."""

    @wraps(like)
    def method(*args: _P.args, **kwargs: _P.kwargs) -> Rows[_Row]:
        return Rows(read(*args, **kwargs))

    method.__annotations__ = like.__annotations__ | {"return": Rows}
    vars(method)["__signature__"] = signature(like).replace(return_annotation=Rows)
    return method
