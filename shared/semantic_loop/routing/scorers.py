"""The scorers that need no fitting: by keywords, by embeddings, and by asking a chat model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TypeAlias, overload

from semantic_loop.core.awaiting import blocking
from semantic_loop.core.chat import ChatModel
from semantic_loop.core.protocols import AsyncChatModel, AsyncEmbeddingProvider, EmbeddingProvider
from semantic_loop.core.rules.json_schema import object_of
from semantic_loop.core.rules.keywords import STOP_WORDS, overlap, terms, words
from semantic_loop.core.rules.similarity import cosine_similarity
from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.routing import VerdictPolicy
from semantic_loop.routing.models.routes import NO_ROUTE
from semantic_loop.routing.models.scoring import (
    EntryScorerInput,
    EntryScoring,
    IntentCandidate,
    IntentScore,
    IntentScorerInput,
)
from semantic_loop.routing.rules.ranking import rank_entries

_TEXTS_CACHED = 4096

Plain: TypeAlias = Mapping[str, object]

_CLASSIFIER_TRIES = 2
_CLASSIFIER_INSTRUCTIONS = (
    "Decide which of the intents the message expresses. The recent turns, if any, are the"
    f' conversation before it. Answer with that intent\'s id, or with "{NO_ROUTE}" if none fits.'
)


class TextScorer(ABC):
    """Compares the message with one text for each candidate. It has both forms."""

    name: str
    floor: float | None
    temperature: float = 1

    @overload
    def score(self, asked: EntryScorerInput | Plain, /) -> EntryScoring: ...

    @overload
    def score(
        self, asked: IntentScorerInput | Plain, candidates: Sequence[IntentCandidate | Plain], /
    ) -> list[IntentScore]: ...

    def score(
        self, asked: object, candidates: Sequence[object] | None = None, /
    ) -> EntryScoring | list[IntentScore]:
        if candidates is None:
            entries = EntryScorerInput.parse(asked)
            texts = [candidate.description for candidate in entries.candidates]
            scores = self._compare(entries.user_message, texts) if texts else []
            return rank_entries(self.name, entries.candidates, scores, temperature=self.temperature)
        message = IntentScorerInput.parse(asked).message
        intents = IntentCandidate.parse_all(candidates)
        scores = self._compare(message, [intent.pooled for intent in intents]) if intents else []
        return [IntentScore(id=i.id, score=score) for i, score in zip(intents, scores, strict=True)]

    @abstractmethod
    def _compare(self, message: str, texts: Sequence[str]) -> list[float]: ...


class _KeywordScorer(TextScorer):
    name = "keyword"
    floor = 0.0

    def __init__(self, stop_words: frozenset[str]) -> None:
        self._terms = partial(terms, stop_words=stop_words)
        self._candidate_terms = lru_cache(_TEXTS_CACHED)(self._terms)

    def _compare(self, message: str, texts: Sequence[str]) -> list[float]:
        asked = self._terms(message)
        return [overlap(asked, self._candidate_terms(text)) for text in texts]


class _EmbeddingScorer(TextScorer):
    name = "embedding"

    def __init__(self, embedder: EmbeddingProvider, policy: VerdictPolicy) -> None:
        self.floor, self.temperature = policy.floor, policy.temperature
        self._embedder = embedder
        self._known: dict[str, Sequence[float]] = {}

    def _compare(self, message: str, texts: Sequence[str]) -> list[float]:
        # A new dict each time, so that threads never see one half filled.
        known = self._known
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            if len(known) > _TEXTS_CACHED:
                known = {text: known[text] for text in texts if text in known}
            self._known = known = known | dict(zip(missing, self._embed(missing), strict=True))
        asked = self._embedder.embed(message)
        return [_cosine(asked, known[text]) for text in texts]

    def _embed(self, texts: list[str]) -> list[Sequence[float]]:
        """Unlike an item's vector, these may be zero, and then score 0."""
        embed_batch = getattr(self._embedder, "embed_batch", partial(map, self._embedder.embed))
        vectors = list(embed_batch(texts))
        if len(vectors) != len(texts):
            raise UnavailableError(
                f"the embedder gave {len(vectors)} vectors for {len(texts)} texts"
            )
        return vectors


def keyword_scorer(*, stop_words: Iterable[str] | None = None) -> TextScorer:
    """Score by shared words. It needs no model, and no shared word at all is no match.

    `stop_words` replaces the built-in English list.
    """
    if isinstance(stop_words, str):
        raise ValidationError("stop_words: must be a list of words, not one text")
    given = STOP_WORDS if stop_words is None else words(" ".join(stop_words))
    return _KeywordScorer(frozenset(given))


def embedding_scorer(
    embedder: EmbeddingProvider | AsyncEmbeddingProvider,
    *,
    floor: float | None = None,
    temperature: float = 1,
) -> TextScorer:
    """Score by the cosine of embeddings, from -1 to 1. Each candidate is embedded once.

    With no `floor` it never finds a message unmatched. Real cosines differ by hundredths, so a
    `temperature` near 0.05 gives more telling shares.
    """
    policy = VerdictPolicy.parse({"floor": floor, "temperature": temperature})
    return _EmbeddingScorer(blocking(embedder), policy)


def _cosine(a: Sequence[float], b: Sequence[float]) -> float:
    return 2 * cosine_similarity(a, b) - 1 if any(a) and any(b) else 0.0


class ChatClassifier:
    name = "llm-classifier"
    floor = 0.0
    categorical = True

    def __init__(self, chat: ChatModel, max_examples: int, window: int) -> None:
        self.window = window
        self._chat = chat
        self._max_examples = max_examples

    def score(
        self, asked: IntentScorerInput | Plain, candidates: Sequence[IntentCandidate | Plain], /
    ) -> list[IntentScore]:
        intents = IntentCandidate.parse_all(candidates)
        if any(intent.id == NO_ROUTE for intent in intents):
            raise ValidationError(f'candidates: "{NO_ROUTE}" is an answer; choose another id')
        named = self._ask(IntentScorerInput.parse(asked), intents) if intents else NO_ROUTE
        return [IntentScore(id=intent.id, score=float(intent.id == named)) for intent in intents]

    def _ask(self, asked: IntentScorerInput, intents: Sequence[IntentCandidate]) -> str:
        answers = [*(intent.id for intent in intents), NO_ROUTE]
        shown = [i.replace(examples=i.examples[: self._max_examples]).to_json() for i in intents]
        schema = object_of({"id": {"type": "string", "enum": answers}})
        for _ in range(_CLASSIFIER_TRIES):
            reply = self._chat.complete(
                instructions=_CLASSIFIER_INSTRUCTIONS,
                data={"intents": shown, **asked.to_json()},
                schema=schema,
            )
            said = str(reply.get("id") or "")
            for answer in (said, said.strip().rstrip(".,").strip("\"'`").rstrip(".,")):
                if answer in answers:
                    return answer
        raise UnavailableError("the chat model twice named no intent on offer; try a larger model")


def llm_classifier(
    chat: ChatModel | AsyncChatModel, *, max_examples: int = 5, window: int = 4
) -> ChatClassifier:
    """Score the intent that the model names 1, and the rest 0; all 0 if it says that none fits.

    The model sees `max_examples` of each intent and, in a loop, the last `window` turns. A reply
    that cannot be read raises `UnavailableError`, so that it never passes for "none".
    """
    if min(max_examples, window) < 0:
        raise ValidationError("max_examples and window: must be 0 or more")
    return ChatClassifier(blocking(chat), max_examples, window)
