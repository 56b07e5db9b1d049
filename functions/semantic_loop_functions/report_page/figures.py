"""Numbers, times and long texts, put the way that people say them."""

import json
import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise, takewhile
from operator import eq

_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")  # They reorder what follows.
_LEAD_IN = 12  # How much is kept before the first difference, at most.
_SPANS = (
    ("day", timedelta(days=1)),
    ("hour", timedelta(hours=1)),
    ("minute", timedelta(minutes=1)),
)


def counted(count: float, noun: str) -> str:
    """Such as "1 item" and "1,200 items"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def signed(number: float, decimals: int) -> str:
    """With a real minus sign, and none on a zero."""
    return f"{number:z,.{decimals}f}".replace("-", "−")


def amount(number: float) -> str:
    """A whole number as it is. Any other has two decimals, or more if three digits need them."""
    if number == round(number):
        return signed(number, 0)
    decimals = min(max(2, 2 - math.floor(math.log10(abs(number)))), 8)
    whole, _, fraction = signed(number, decimals).partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def chance(share: float) -> str:
    """Never rounded to a certainty."""
    if share > 0.99:
        return ">99%"
    return "<1%" if share < 0.01 else f"{share:.0%}"


def change(share: float) -> str:
    """Such as "+20%", "−3%" and "0%"."""
    percent = round(share * 100)
    return f"{percent:+,}%".replace("-", "−") if percent else "0%"


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def moment(when: datetime) -> str:
    when = when.astimezone(UTC)
    return f"{day(when)} {when:%Y, %H:%M} UTC"


def as_text(given: object) -> str:
    """An attribute or a piece of metadata: a text as it is, and anything else as JSON."""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def ago(when: datetime, now: datetime) -> str:
    for noun, span in _SPANS:
        if now - when >= span:
            return f"{counted((now - when) // span, noun)} ago"
    return "just now"


class Siblings:
    """Texts that are shown together."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._shared: dict[str, int] = {}
        for pair in pairwise(sorted(set(map(_one_line, texts)))):
            common = sum(takewhile(bool, map(eq, *pair)))
            self._shared |= {line: max(self.shared(line), common) for line in pair}

    def shared(self, line: str) -> int:
        """How much of its start another has too."""
        return self._shared.get(line, 0)


def brief(text: str, length: int = 200, among: Siblings | None = None) -> str:
    """On one line, and cut short if need be: in the middle, if a sibling begins the same way."""
    line = _one_line(text)
    if len(line) <= length:
        return line
    shared = among.shared(line) if among else 0
    if shared < length - 1:
        return f"{line[: length - 1]}…"
    lead_in = shared - min(_LEAD_IN, length // 4)
    head, start = line[: length // 2 - 1], max(lead_in, line.rfind(" ", lead_in, shared) + 1)
    rest, room = line[min(start, len(line) - 1) :], length - len(head) - 1
    return f"{head}…{rest if len(rest) <= room else f'{rest[: room - 1]}…'}"


def _one_line(text: str) -> str:
    return " ".join(_DIRECTION_CONTROLS.sub("", text).split())
