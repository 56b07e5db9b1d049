"""Telling a rewritten text from a corrected one, and naming the item that keeps its record."""

import hashlib
import json
import re
import unicodedata
from difflib import SequenceMatcher
from itertools import groupby

from semantic_loop.core.rules.keywords import UNSPACED
from semantic_loop.models.fields import MAX_NAME_LENGTH
from semantic_loop.models.items import SemanticItem

_DIGEST = 8
_STEM = MAX_NAME_LENGTH - _DIGEST - 1

_ARTICLES = {"a", "an", "the"}
_NEGATION = r"no|not|never|\w+n't|cannot|nicht|kein\w*|não|non|ne|не"
_UNSPACED = f"[{UNSPACED}]"  # One such character may be a whole word.
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "de")
_LONG_WORD, _LONGEST_WORD = 7, 64
_FEWEST_TYPOS, _WORDS_PER_TYPO = 2, 20


def is_rewrite(old: str, new: str) -> bool:
    """False if they differ only in case, spacing, punctuation and a few slips of the pen."""
    before, after = _words(old), _words(new)
    allowed = max(_FEWEST_TYPOS, len(before) // _WORDS_PER_TYPO)
    # SequenceMatcher anchors on rare words, and a repetitive ending has none.
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    edits = SequenceMatcher(None, before, after).get_opcodes()
    changes = [
        (was, now)
        for _, start, end, new_start, new_end in edits
        if _spelling(was := before[start:end]) != _spelling(now := after[new_start:new_end])
    ]
    typos = sum(max(map(len, change)) for change in changes)
    return typos > allowed or not all(_is_typo(*change) for change in changes)


def former_id(item: SemanticItem) -> str:
    """The id under which the item's present text is archived. It is the same on a retry."""
    version = json.dumps([item.id, item.content, item.updated_at.timestamp()])
    return f"{item.id[:_STEM]}@{hashlib.sha256(version.encode()).hexdigest()[:_DIGEST]}"


def answers_to(stored_id: str, given_id: str) -> bool:
    """Whether a caller who names `given_id` may mean `stored_id`: itself, or a former text."""
    stem, _, digest = stored_id.rpartition("@")
    return stored_id == given_id or (stem == given_id[:_STEM] and len(digest) == _DIGEST)


def _words(text: str) -> list[str]:
    """A doubled word counts once. Symbols, emoji and the points in numbers are kept."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    spaced = "".join(
        " " if unicodedata.category(char).startswith("P") and char not in "'%#@{}" else char
        for char in re.sub(r"(?<=\d)[.,](?=\d)", "'", folded)
    )
    return [word for word, _ in groupby(spaced.split())]


def _is_typo(was: list[str], now: list[str]) -> bool:
    if len(was) == len(now):
        return all(map(_is_misspelt, was, now))
    return _ARTICLES.issuperset([*was, *now])


def _spelling(words: list[str]) -> str:
    """Without spaces, apostrophes and Latin accents."""
    letters = unicodedata.normalize("NFD", "".join(words))
    return re.sub(r"(?<!\d)'|[\u0300-\u036f]", "", letters)


def _is_misspelt(was: str, now: str) -> bool:
    if _spelling([was]) == _spelling([now]) or {was, now} <= _ARTICLES:
        return True
    shorter, longer = sorted((was, now), key=len)
    if (
        len(longer) > _LONGEST_WORD
        or re.findall(_UNSPACED, was) != re.findall(_UNSPACED, now)
        or any(unicodedata.category(char)[0] in "NS" for char in was + now)
        or bool(re.fullmatch(_NEGATION, was)) != bool(re.fullmatch(_NEGATION, now))
        or longer.removesuffix(shorter) in _NEGATING_PREFIXES
    ):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, was, now).get_matching_blocks())
    swapped = sorted(was) == sorted(now) and len(was) >= _LONG_WORD
    return shared >= 2 and len(longer) - shared <= 1 + swapped
