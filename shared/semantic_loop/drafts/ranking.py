"""Ranking drafts. It stores nothing."""

from semantic_loop.core.embedding import embed_texts, model_of
from semantic_loop.core.fitting import current_models
from semantic_loop.core.paging import contents
from semantic_loop.drafts.context import DraftContext
from semantic_loop.errors import ValidationError
from semantic_loop.models.drafts import ACCOUNT_MODEL, RankedDraft, RankRequest
from semantic_loop.models.items import DEFAULT_TRIBE, SemanticItem


def rank(context: DraftContext, request: RankRequest) -> list[RankedDraft]:
    """Best first."""
    with context.span("rank"):
        tribe, now = tribe_meant(context, request.tribe), context.now()
        policy, embedder = context.policy_of(tribe), context.embedder
        names = policy.text_model_name(tribe), ACCOUNT_MODEL + tribe
        models = current_models(context, tribe, names)
        texts = [draft.content for draft in request.drafts]
        vectors = embed_texts(embedder, texts) if embedder else [()] * len(texts)
        common = {"id": "", "tribe": tribe, "kind": "", "created_at": now, "updated_at": now}
        space = model_of(embedder) if embedder else None
        drafts = [
            SemanticItem.parse(common | dict(draft)).replace(
                embedding=vector, embedding_model=space
            )
            for draft, vector in zip(request.drafts, vectors, strict=True)
        ]
        ranked = policy.rank(drafts, *(models.get(name, {}) for name in names))
        past = contents(context, (post.item_id for each in ranked for post in each.similar))
        ranked = [
            each.replace(
                similar=tuple(
                    p.replace(content=past[p.item_id]) for p in each.similar if p.item_id in past
                ),
                trust=each.trust.replace(tribe=tribe),
            )
            for each in ranked
        ]
        return sorted(ranked, key=lambda each: -each.ratio)


def tribe_meant(context: DraftContext, tribe: str | None) -> str:
    """The one that was named; else the default one; else the only one."""
    if tribe:
        return tribe
    tribes = context.tribe_names()
    if not tribes or DEFAULT_TRIBE in tribes:
        return DEFAULT_TRIBE
    if len(tribes) > 1:
        raise ValidationError(f"tribe: name the one that these are for, such as {min(tribes)!r}")
    return tribes.pop()
