"""Reading posts' running totals from their platforms: the young often, the old rarely."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest

from semantic_loop.core.ingestion import ingest
from semantic_loop.core.jobs import Run, run_job
from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.engagement import exposures
from semantic_loop.errors import ConfigurationError, SemanticLoopError, UnavailableError
from semantic_loop.models.jobs import RunRecord
from semantic_loop.models.metrics import EngagementMetrics
from semantic_loop.models.outcomes import DerivedOutcome, OutcomeSignal, Post
from semantic_loop.platforms.context import PlatformContext
from semantic_loop.platforms.models import Appointment, Reading, StoredToken
from semantic_loop.platforms.providers._api import Api, RateLimitedError
from semantic_loop.platforms.tokens import TokenKeeper
from semantic_loop.platforms.webhooks import counted_readings

_PAGE = 500
_MAX_FAILURES = 3
_SHORTEST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=1), timedelta(days=1)
_NOT_SHOWN = Reading(problem="not found; it is deleted or private, or is another account's")


def poll(context: PlatformContext, seconds: float) -> RunRecord:
    def work(run: Run) -> None:
        pollers = context.platforms.pollers()
        tokens = context.store.list_tokens()
        polls = [_PlatformPoll(context, run, *entry, tokens) for entry in pollers.items()]
        # Platforms take turns, a batch each, so that a slow one cannot use up the run.
        for _ in zip_longest(*(each.turns() for each in polls)):
            pass

    return run_job(context, "poll", seconds, work)


class _PlatformPoll:
    """One platform's part in a run. The run's cursor keeps, by platform, when a pause ends."""

    def __init__(
        self,
        context: PlatformContext,
        run: Run,
        platform: str,
        poller: Api,
        tokens: Sequence[StoredToken],
    ) -> None:
        self._context = context
        self._config = context.config.polling
        self._run = run
        self._platform = platform
        self._poller = poller
        self._keeper = (
            TokenKeeper(context, platform, poller, tokens) if poller.token_names else None
        )
        self._started = context.now()
        self._failures = 0

    def turns(self) -> Iterator[None]:
        """Read what is due, giving way after each batch."""
        if until := self._run.cursor.get(self._platform):
            if datetime.fromisoformat(until) > self._started:
                self._report(f"paused for its rate limit until {until}")
                return
            del self._run.cursor[self._platform]
        if self._keeper and (seconds := self._run.seconds_left()):
            self._keeper.keep_alive(seconds)
        for batch in self._due():
            if not self._read(batch):
                break
            yield
        if self._keeper:
            self._keeper.save()
            if warning := self._keeper.warning():
                self._report(warning)

    def _due(self) -> Iterator[Sequence[Post]]:
        store = self._context.store
        max_age = timedelta(days=self._config.max_age_days)
        while posts := store.due_posts(
            self._platform, self._started - max_age, self._started, _PAGE
        ):
            if self._run.out_of_time():
                return
            own = [post for post in posts if self._poller.recognises(post.post_id)]
            if foreign := [post for post in posts if not self._poller.recognises(post.post_id)]:
                self._run.counts["skipped"] += len(foreign)
                self._report(f"ids such as {foreign[0].post_id!r} are not its own, and are skipped")
                self._postpone(foreign, max_age)
            for batch in batches(own, self._poller.batch_size):
                if self._run.out_of_time():
                    return
                yield batch

    def _read(self, posts: Sequence[Post]) -> bool:
        """Return whether the platform is worth asking again in this run."""
        asked_at, ids = self._context.now(), [post.post_id for post in posts]
        try:
            readings = (self._keeper or self._poller).read(ids, self._run.seconds_left())
        except RateLimitedError as error:
            self._pause(error.pause)
            return False
        except ConfigurationError as error:
            self._report(str(error))
            return False
        except UnavailableError as error:
            if self._run.out_of_time():  # The deadline was ours, so they stay due.
                return False
            self._failures += 1
            self._run.counts["failed"] += len(posts)
            self._report(f"{error}; to be tried again")
            self._postpone(posts, self._config.min_interval)
            return self._failures < _MAX_FAILURES
        self._failures = 0
        self._keep({id: readings.get(id, _NOT_SHOWN) for id in ids}, asked_at)
        # A post that is not shown keeps its schedule: it may be the token that is at fault.
        self._context.store.schedule_polls(
            [_at(post, self._config.next_reading(post.published_at, asked_at)) for post in posts]
        )
        return True

    def _keep(self, readings: Mapping[str, Reading], at: datetime) -> None:
        earlier = counted_readings(self._context, [(self._platform, id) for id in readings])
        outcomes = []
        for id, reading in readings.items():
            if reading.problem:
                self._report(f"post {id}: {reading.problem}")
            if reading.metrics == EngagementMetrics():
                self._run.counts["failed" if reading.problem else "empty"] += 1
                continue
            outcomes.append(self._outcome(id, reading, earlier.get((self._platform, id)), at))
        for outcome, result in zip(outcomes, ingest(self._context, outcomes), strict=True):
            if isinstance(result, SemanticLoopError):
                self._report(f"post {outcome.post_id}: {result}")
            self._run.counts["failed" if isinstance(result, SemanticLoopError) else "read"] += 1

    def _outcome(
        self, id: str, reading: Reading, earlier: OutcomeSignal | None, at: datetime
    ) -> DerivedOutcome:
        """The reading, with what it lacks of the `earlier` one."""
        kept = reading.lacking(earlier, self._context.config.own_metrics)
        metrics = reading.metrics.replace(**kept)
        seen = {metrics.views, metrics.impressions} - {None}
        unseen = not seen and self._poller.counts_views
        if seen == {0} and earlier and exposures(earlier.metrics):
            self._report(f"post {id}: it now shows no views, so it keeps its last totals")
        elif lost := sorted(kept.keys() & self._poller.sources.keys()):
            self._report(f"post {id}: the reading lacks {', '.join(lost)}; the last are kept")
        elif unseen and not reading.problem:
            self._report(f"post {id}: the reading has no views yet, so it gives no rate")
        return DerivedOutcome(
            platform=self._platform,
            post_id=id,
            metrics=metrics,
            occurred_at=at,
            # Views can lag likes by hours, and until they come the numbers are no result.
            provisional=seen == {0} or (unseen and (earlier is None or earlier.provisional)),
        )

    def _postpone(self, posts: Sequence[Post], wait: timedelta) -> None:
        due_at = self._context.now() + wait
        self._context.store.schedule_polls([_at(post, due_at) for post in posts])

    def _pause(self, pause: datetime | timedelta) -> None:
        now = self._context.now()
        wait = pause - now if isinstance(pause, datetime) else pause
        until = (now + min(max(wait, _SHORTEST_PAUSE), _LONGEST_PAUSE)).isoformat("T", "seconds")
        self._run.cursor[self._platform] = until
        self._run.checkpoint()
        self._report(f"paused for its rate limit until {until}")

    def _report(self, problem: str) -> None:
        self._run.report(f"{self._platform}: {problem}")


def _at(post: Post, due_at: datetime) -> Appointment:
    return Appointment(platform=post.platform, post_id=post.post_id, due_at=due_at)
