"""Finding the tribe or kind that a person meant to type."""

from collections.abc import Sequence
from difflib import get_close_matches


def as_stored(typed: str, names: Sequence[str]) -> str:
    """The name that is meant, if one alone differs from this only in capitals and spaces."""
    alike = [name for name in names if _plain(name) == _plain(typed)]
    return typed if typed in alike else alike[0] if len(alike) == 1 else typed.strip()


def similar(typed: str, names: Sequence[str]) -> list[str]:
    """A few, the closest first."""
    close = get_close_matches(_plain(typed), {*map(_plain, names)})
    return [name for spelling in close for name in names if _plain(name) == spelling]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
