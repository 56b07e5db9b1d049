"""What must change in a cloud. The cloud is the only record, so any run can resume another."""

import hmac
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from semantic_loop.errors import ConfigurationError
from semantic_loop.wiring.settings import MODEL_KEYS
from semantic_loop_cli.deploy.bundles import Bundle
from semantic_loop_cli.deploy.definition import openai_parts, provider
from semantic_loop_functions.runtime import Function
from semantic_loop_functions.runtime.keys import ADMIN_KEY

OWNER_LABEL = "semantic-loop"

Found: TypeAlias = Mapping[str, Any]
"""A resource as the cloud describes it."""

_Result = TypeVar("_Result")
_PAUSES_SECONDS = (0.1, 2, 4, 8, 15, 15, 15, 30, 30, 30, 30)

DATABASE_KEYS = ("SUPABASE_SECRET_KEY", "SUPABASE_SERVICE_ROLE_KEY")


@dataclass(frozen=True)
class Release:
    """All that one function is to run with."""

    bundle: Bundle
    variables: Mapping[str, str]
    secrets: Mapping[str, str] = field(repr=False)

    @property
    def every_minutes(self) -> int:
        """Zero for a function with no schedule."""
        schedule = self.bundle.function.schedule
        return schedule.every_minutes if schedule else 0

    @property
    def secrets_json(self) -> str:
        return json.dumps(self.secrets, sort_keys=True)

    @property
    def secrets_digest(self) -> str:
        """Changes with any secret. It is keyed by one, so a weak secret cannot be guessed."""
        key = self.secrets[ADMIN_KEY].encode()
        return hmac.digest(key, self.secrets_json.encode(), "sha256").hex()[:32]


@dataclass(frozen=True)
class Change:
    action: Literal["create", "update", "delete"]
    subject: str
    apply: Callable[[], object]


class Resource(ABC):
    """One thing in a cloud, which can be looked up, brought up to date and deleted."""

    label: str
    wanted = True

    @abstractmethod
    def find(self) -> Found | None: ...

    def is_ours(self, found: Found) -> bool:
        return True

    def is_current(self, found: Found, release: Release) -> bool:
        return True

    @abstractmethod
    def put(self, found: Found | None, release: Release) -> None:
        """Create it, or finish or update what was found."""

    @abstractmethod
    def delete(self) -> None: ...


class Cloud(Protocol):
    """One deployment in one region. Making one checks the credentials, and changes nothing."""

    place: str
    """The account and region, for people."""
    is_emulated: bool

    def shared_resources(self) -> list[Resource]:
        """What all the functions need first."""

    def resources(self, function: Function) -> list[Resource]:
        """What this function alone needs, in the order to make it."""

    def address(self, function: Function) -> str: ...


def plan_deployment(cloud: Cloud, releases: list[Release]) -> list[Change]:
    """Everything is read before anything is changed."""
    needs = [(resource, releases[0]) for resource in cloud.shared_resources()]
    for release in releases:
        needs += [(resource, release) for resource in cloud.resources(release.bundle.function)]

    changes, unwanted, taken = [], [], []
    for resource, release in needs:
        if not resource.wanted:
            unwanted.append(resource)
            continue
        found = resource.find()
        put = partial(resource.put, found, release)
        if found is None:
            changes.append(Change("create", resource.label, put))
        elif not resource.is_ours(found):
            taken.append(resource.label)
        elif not resource.is_current(found, release):
            changes.append(Change("update", resource.label, put))
    if taken:
        raise ConfigurationError(
            f"these exist, and are no part of this deployment: {', '.join(taken)}. "
            "Choose another --name"
        )
    return changes + _deletions(unwanted)


def plan_destruction(cloud: Cloud, functions: list[Function], *, whole: bool) -> list[Change]:
    """`whole` takes the shared resources too."""
    resources = cloud.shared_resources() if whole else []
    return _deletions(resources + [each for one in functions for each in cloud.resources(one)])


def _deletions(resources: Iterable[Resource]) -> list[Change]:
    ours = [one for one in resources if (found := one.find()) is not None and one.is_ours(found)]
    return [Change("delete", resource.label, resource.delete) for resource in reversed(ours)]


def once_it_spreads(attempt: Callable[[], _Result], *symptoms: str) -> _Result:
    """Retry while the error names a symptom: a new identity or schema takes time to be known."""
    return Retrying(
        retry=retry_if_exception(lambda error: any(each in str(error) for each in symptoms)),
        wait=wait_chain(*map(wait_fixed, _PAUSES_SECONDS)),
        stop=stop_after_attempt(len(_PAUSES_SECONDS) + 1),
        reraise=True,
    )(attempt)


def secrets_for(
    function: Function, definition: Mapping[str, Any], settings: Mapping[str, str]
) -> dict[str, str]:
    """Those that the function declares, that are set, and that it will use."""
    withheld = {"DATABASE_URL"}  # It can drop tables, and is only for migrating.
    if settings.get(DATABASE_KEYS[0]):
        withheld.add(DATABASE_KEYS[1])
    if not openai_parts(definition):
        withheld.update(MODEL_KEYS)
    names = [name for name in function.all_secrets if name not in withheld]
    if provider(definition, "telemetry") == "otel":  # Its headers, or its address, may hold a key.
        names += sorted(name for name in settings if name.startswith("OTEL_"))
    return _those_set(names, settings)


def release_of(
    bundle: Bundle, definition: Mapping[str, Any], settings: Mapping[str, str]
) -> Release:
    names = ["SUPABASE_URL", "OPENAI_BASE_URL"] if openai_parts(definition) else ["SUPABASE_URL"]
    secrets = secrets_for(bundle.function, definition, settings)
    return Release(bundle, _those_set(names, settings), secrets)


def _those_set(names: list[str], settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name in names if (value := settings.get(name, "").strip())}
