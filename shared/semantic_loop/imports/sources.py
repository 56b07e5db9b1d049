"""Scheduled seeding: keeping the items in step with the sources that the operator configured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from semantic_loop.core.former_ids import with_former_ids
from semantic_loop.core.jobs import Run, run_job
from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.items import item_id, revised
from semantic_loop.core.seeding import seed
from semantic_loop.errors import ConfigurationError, SemanticLoopError, ValidationError
from semantic_loop.imports.context import ImportContext
from semantic_loop.models.base import printable
from semantic_loop.models.items import ItemInput, SemanticItem
from semantic_loop.models.jobs import RunRecord
from semantic_loop.models.sources import MAX_SOURCE_ITEMS, MAX_SOURCE_SECONDS, SourceConfig

_BATCH = 500


@dataclass
class _SourceState:
    """What is remembered of a source between runs."""

    listed: set[str]
    """Items that it has held, and that have not been archived for leaving it."""
    archived: set[str]
    """Items archived for leaving it. Only these are restored by coming back."""

    @classmethod
    def of(cls, stored: Mapping[str, list[str]]) -> Self:
        return cls(set(stored.get("listed", ())), set(stored.get("archived", ())))


def seed_sources(context: ImportContext, seconds: float) -> RunRecord:
    names = [source.name for source in context.config.sources]
    if len(set(names)) < len(names):
        raise ConfigurationError("sources: two have the same name; give each its own")
    return run_job(context, "seed", seconds, lambda run: _Sync(context, run).all())


class _Sync:
    def __init__(self, context: ImportContext, run: Run) -> None:
        self._context, self._store, self._run = context, context.store, run
        self._sources = {f"source:{source.name}": source for source in context.config.sources}
        stored = self._store.get_models(list(self._sources)) if self._sources else {}
        self._states = {key: _SourceState.of(stored.get(key, {})) for key in self._sources}
        self._current: dict[str, set[str]] = {}
        self._given_ids: dict[str, tuple[str, str]] = {}
        """For each id that a source has given in this run, that source's name and the text."""

    def all(self) -> None:
        # Starting after the last one reached keeps a slow source from starving the others.
        keys = list(self._sources)
        last = self._run.cursor.pop("after", None)
        start = keys.index(last) + 1 if last in keys else 0
        for key in keys[start:] + keys[:start]:
            if self._run.out_of_time():
                self._run.cursor["after"] = last
                break
            try:
                self._take(key)
            except SemanticLoopError as error:
                self._run.counts["sources_failed"] += 1
                self._run.report(f"source {self._sources[key].name}: {error}")
            last = key
        for key in self._current:
            self._drop_missing(key)

    def _take(self, key: str) -> None:
        """Seed the source's items. It counts as current only if every one of them went in."""
        inputs = with_former_ids(self._context, self._read(self._sources[key]))
        state = self._states[key]
        deleted = self._store.find_deleted([item_id(given) for given in inputs])
        inputs = [given for given in inputs if item_id(given) not in deleted]
        ids = {item_id(given) for given in inputs}
        if not ids <= state.listed:
            state.listed |= ids
            self._save(key)
        for batch in batches(inputs, _BATCH):
            if self._run.out_of_time():
                return
            self._seed(batch)
        for other_key, other in self._states.items():
            if returned := other.archived & ids:
                self._set_archived(returned, False)
                other.archived -= returned
                self._save(other_key)
        self._current[key] = ids
        self._run.counts["sources_read"] += 1

    def _read(self, source: SourceConfig) -> list[ItemInput]:
        if source.items is None:
            seconds = min(MAX_SOURCE_SECONDS, self._run.seconds_left())
            inputs = self._context.read_source(source, seconds)
        else:
            inputs = [_with_defaults(given, source) for given in source.items]
        if not inputs:
            raise ValidationError("it holds no items, so nothing was changed")
        if len(inputs) > MAX_SOURCE_ITEMS:
            raise ValidationError(f"it holds over {MAX_SOURCE_ITEMS:,} items; split it")
        contents = {(item_id(given), given.content) for given in inputs}
        if len(contents) > len({key for key, _ in contents}):
            raise ValidationError("two different items have the same id; give each its own")
        self._claim_ids(source, {given.id: given.content for given in inputs if given.id})
        return inputs

    def _claim_ids(self, source: SourceConfig, texts: Mapping[str, str]) -> None:
        """Two sheets that both count from 1 would otherwise rewrite each other's items."""
        for id in sorted(texts.keys() & self._given_ids.keys()):
            other, text = self._given_ids[id]
            if text != texts[id]:
                raise ValidationError(
                    f"the source {other} gives the id {printable(id)} to another text; "
                    "give each its own, as with a prefix"
                )
        self._given_ids |= {id: (source.name, text) for id, text in texts.items()}

    def _seed(self, inputs: Sequence[ItemInput]) -> None:
        wanted = {item_id(given): given for given in inputs}
        stored = {item.id: item for item in self._store.get_items(list(wanted))}
        now = self._context.now()
        fates = {
            key: "added" if key not in stored else "changed"
            for key, given in wanted.items()
            if revised(given, stored.get(key), now) is not stored.get(key)
        }
        if fates:
            seed(self._context, [wanted[key] for key in fates])
        self._run.counts.update(fates.values())
        self._run.counts["unchanged"] += len(wanted) - len(fates)

    def _drop_missing(self, key: str) -> None:
        state = self._states[key]
        gone = state.listed - self._current[key]
        if not gone:
            return
        if self._sources[key].archive_missing:
            held = (self._current.get(name, other.listed) for name, other in self._states.items())
            items = self._stored(gone.difference(*held))
            leaving = {item.id for item in items if item.archived_at is None}
            state.archived |= leaving
            self._save(key)  # First, so that a run that dies here can still restore them.
            self._set_archived(leaving, True)
        state.listed -= gone
        self._save(key)

    def _stored(self, ids: set[str]) -> list[SemanticItem]:
        return [
            item for page in batches(sorted(ids), _BATCH) for item in self._store.get_items(page)
        ]

    def _set_archived(self, ids: set[str], archived: bool) -> None:
        for page in batches(sorted(ids), _BATCH):
            changed = self._store.set_archived(page, archived, self._context.now())
            self._run.counts["archived" if archived else "restored"] += changed

    def _save(self, key: str) -> None:
        self._store.put_models(
            {key: {part: sorted(ids) for part, ids in vars(self._states[key]).items()}}
        )


def _with_defaults(given: ItemInput, source: SourceConfig) -> ItemInput:
    defaults = source.model_dump(
        include={"tribe", "kind"} - given.model_fields_set, exclude_none=True
    )
    return given.replace(**defaults)
