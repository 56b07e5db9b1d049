"""Word overlap, in any script: how texts are compared when there is no embedder."""

import math
import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

STOP_WORDS = frozenset(
    {
        *("an", "the", "and", "or", "but", "if"),
        *("at", "by", "for", "from", "in", "of", "on", "to", "with"),
        *("it", "me", "my", "we", "our", "you", "your", "this", "that", "these", "those"),
        *("am", "is", "are", "was", "be", "do", "does", "did"),
        *("can", "could", "should", "would", "how", "what", "please", "need", "want"),
    }
)
"""English words that say nothing of the topic. Negations do, so they are not here."""

# A stop word's form in -s is dropped too, except for these. "I want" opens a request on any topic,
# but "wants" is how a route's description names an intent, as in "customer wants refund".
_ONLY_AS_WRITTEN = frozenset({"want"})
_LONGEST_WORD = 64  # An index entry in Postgres has a size limit; a pasted token has none.
_SHORTEST_PLURAL = 4

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces; Hangul glues its particles on.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U000323af"
)
# Far quicker to seek than with +. It is slow to compile, so that waits for a text that needs it.
_UNSPACED_RUN = f"[{UNSPACED}][{UNSPACED}]*"
# Soft hyphens, joiners, variation selectors, and the dot that casefolding leaves of Turkish İ.
_INVISIBLE = re.compile("[\u00ad\u0307\u200c\u200d\ufe00-\ufe0f]")
_NOT_ALPHANUMERIC = re.compile(r"[^\w ]")

# Tried in order. The spelling cannot tell movies from policies, or caches from batches, so the
# singulars in -ie and -che are folded as well, and meet their plurals.
_ENDINGS = (
    (re.compile(r"(?<=...)ies?$"), "y"),
    (re.compile(r"(?:(?<=ss|sh|ch)|(?<=x)|(?<=[nprt]us))es$|(?<=ch)e$"), ""),
    (re.compile(r"(?<![su])(?<!si)s$"), ""),
)


def words(text: str) -> list[str]:
    """The casefolded words of `text`, in order; for an unspaced script, its pairs of characters."""
    folded = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())
    spaced = _NOT_ALPHANUMERIC.sub(_keep_mark, folded.replace("_", " "))
    paired = spaced if spaced.isascii() else re.sub(_UNSPACED_RUN, _in_pairs, spaced)
    return [word[:_LONGEST_WORD] for word in paired.split()]


def terms(text: str, stop_words: Set[str] = STOP_WORDS) -> frozenset[str]:
    """What `text` is about: its words less stop words and lone letters, with plurals folded."""
    folded = frozenset(map(_term, set(words(text)) - stop_words))
    return folded - {"", *(folded & stop_words) - _ONLY_AS_WRITTEN}


def overlap(a: Set[str], b: Set[str]) -> float:
    """The cosine of two sets, in [0, 1], so that a long text cannot win by its size."""
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0.0


def same_wording(text: str) -> str:
    """Equal for texts that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def _in_pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "


def _keep_mark(match: re.Match[str]) -> str:
    """Vowel signs are not alphanumeric, yet they are half of every word in Hindi or Thai."""
    return match[0] if unicodedata.category(match[0]).startswith("M") else " "


@lru_cache(maxsize=16_384)
def _term(word: str) -> str:
    return "" if _is_lone_letter(word) else _singular(word)


def _is_lone_letter(word: str) -> bool:
    return len(word) == 1 and unicodedata.east_asian_width(word) != "W"


def _singular(word: str) -> str:
    if len(word) >= _SHORTEST_PLURAL and word.endswith(("s", "e")):
        for ending, replacement in _ENDINGS:
            if ending.search(word):
                return ending.sub(replacement, word)
    return word
