"""What must be in order before anything is changed. Each check yields problems, with cures."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from semantic_loop.errors import ConfigurationError, SemanticLoopError
from semantic_loop.stores.migration_files import Migration, pending_migrations
from semantic_loop.stores.migrations import applied_versions, migrate
from semantic_loop.wiring.factory import create_loop
from semantic_loop.wiring.providers import make_store
from semantic_loop.wiring.settings import OPENAI_KEY
from semantic_loop_cli.deploy.definition import openai_parts, provider
from semantic_loop_cli.deploy.plan import DATABASE_KEYS, Change, once_it_spreads
from semantic_loop_functions.runtime.keys import ADMIN_KEY, CLIENT_KEY

_STILL_BEHIND = "the Supabase project still lacks the migrations"


def definition_problems(definition: Mapping[str, Any]) -> Iterator[str]:
    """Those that a bundle would carry. This needs no setting."""
    if provider(definition, "store") not in (None, "supabase"):
        yield "store: deployed functions use Supabase; take `store` out of the definition"
    if option := _option(definition, "api_?key|service_?role_?key"):
        yield f"{option}: the definition goes into every bundle; move this key to .env"
    try:
        create_loop(definition, store="memory")
    except SemanticLoopError as error:
        yield str(error)


def settings_problems(definition: Mapping[str, Any], settings: Mapping[str, str]) -> Iterator[str]:
    if not settings.get("SUPABASE_URL"):
        yield "SUPABASE_URL is not set; it is the project's address, in Supabase's dashboard"
    if not any(map(settings.get, DATABASE_KEYS)):
        yield "SUPABASE_SECRET_KEY is not set; it is under API Keys in Supabase's dashboard"
    if not (admin_key := settings.get(ADMIN_KEY, "").strip()):
        yield f"{ADMIN_KEY} is not set; make one with: openssl rand -hex 32"
    elif admin_key == settings.get(CLIENT_KEY, "").strip():
        yield f"{CLIENT_KEY} is the admin key, so its holders could do anything; make another"
    if not (settings.get("OPENAI_BASE_URL") or settings.get(OPENAI_KEY)):
        for part in openai_parts(definition):
            if not _option(definition[part], "base_?url"):
                yield f"{OPENAI_KEY} is not set; the definition's `{part}` needs it"


def _option(definition: object, pattern: str) -> str | None:
    """The first option with such a name, at any depth, in snake case or camel case."""
    found = re.search(f'"({pattern})":', json.dumps(definition, default=str), re.IGNORECASE)
    return found[1] if found else None


def schema_changes(definition: Mapping[str, Any], settings: Mapping[str, str]) -> list[Change]:
    """Migrating, if the Supabase project needs it. Raises if that cannot be done from here."""
    pending = _pending(definition, settings)
    if not pending:
        return []
    url = settings.get("DATABASE_URL")
    if not url:
        raise ConfigurationError(
            f"the database lacks {len(pending)} of our migrations; set DATABASE_URL to the "
            "project's connection string, or run `supabase db push`"
        )
    if pending_migrations(applied_versions(url)) != pending:
        raise ConfigurationError(
            "DATABASE_URL and SUPABASE_URL show different schemas; make them name one project"
        )

    def confirm() -> None:
        if _pending(definition, settings):
            raise ConfigurationError(f"{_STILL_BEHIND}; is DATABASE_URL another database's?")

    def apply() -> None:
        migrate(url)
        once_it_spreads(confirm, _STILL_BEHIND)

    return [Change("update", f"database schema to {pending[-1].version}", apply)]


def _pending(definition: Mapping[str, Any], settings: Mapping[str, str]) -> list[Migration]:
    """As the functions will see it: through Supabase's API, with their key."""
    with closing(make_store(definition.get("store", "supabase"), settings)) as store:
        try:
            return pending_migrations(store.schema_versions())
        except ConfigurationError as error:
            if "semantic-loop migrate" not in str(error):
                raise
            return pending_migrations([])
