"""Every constant of the adaptive policy. `docs/adaptive.md` has the formulas that they enter.

Each is marked *derived*, if it follows from something stated; *chosen*, if it is a limit or a
convention; or *tuned*, if it was set by the benchmarks. Times are in days.
"""

# Cells

SIZE_STEP = 4  # Chosen: the ratio between classes of exposure.
MAGNITUDE_STEP = 8  # Chosen: the same for rewards. It keeps an outlier in a cell of its own.
SMALL_REWARD = 16  # Derived: below this many acts, chance alone moves a count by 25%.
MINUTE = 1 / 1440  # Derived. The first class of age ends here, and each next is twice as long.
AGE_CLASSES = 17  # Derived: the last class starts at 23 days.
MAX_PLATFORMS = 50  # Chosen: any further ones share one level.
NAMED_RESULTS = 5  # Chosen: how many of an item's impossible results are named.
FEW_ACTS = 10  # Chosen: one visitor may act this often, so no smaller count is impossible.
WHOLE_AUDIENCE = 100  # Chosen: so many people never all act.
NEUTRAL_SCORE = 0.5  # Derived: silence among signals, halfway between a complaint and thanks.

# Items

USUAL_VARIANCE = 0.2  # Tuned: of log rates between a pool's items, until `learn` has fitted it.
LEAST_VARIANCE, MOST_VARIANCE = 0.01, 1.0  # Chosen: its bounds.
VARIANCE_PRIOR_ITEMS = 6  # Tuned: the usual variance counts as this many items of known rate.
DRIFT = 0.1  # Tuned: in one half-life, an item's log rate gains this share of that variance.
MOST_DRIFT = 1.5  # Tuned: however old a result is, it gains no more than this share.
CHANGES_PER_HALF_LIFE = 1.5  # Tuned: how often tastes are expected to change at once.
CHANGE_VARIANCE = 0.25  # Tuned: of the step that each item's log rate then takes.
LEAST_SURPRISE = 0.5  # Tuned: the least log-likelihood ratio that counts toward one.
FIRST_SURPRISE, NEXT_SURPRISE = 4, 12  # Tuned: the most z² of one result, and of each next.
UNLIKELY_CHANGE, SURE_CHANGE = 0.02, 0.95  # Chosen: beyond these, the other side is ignored.
MOST_CHANGES = 2  # Chosen: how many are sought. It bounds the time of a select.
MATCH_HEAD_START = 0.5  # Tuned: in log rate, for the items that match a routed message.

# Levels

UNKNOWN_LEVEL = 4.0  # Chosen: the variance of a log level that nothing is known of.
FAR_LEVEL = 2.0  # Chosen: a pool this many deviations from the others is taken to be unlike them.
LEVEL_DRIFTS = (0.01**2, 0.03**2, 0.1**2, 0.3**2)  # Chosen: variances per day, to choose among.
LEVEL_JUMPS = (0.01, 0.03, 0.1, 0.3)  # Chosen: the jumps per day that go with each.
LEVEL_ODDS = (0.4, 0.3, 0.2, 0.1)  # Tuned: their prior probabilities.
FIRST_LEVEL_DRIFT = 0.06**2  # Tuned: what the first fit assumes.
JUMP_VARIANCE = 0.16  # Chosen: a typical jump is by half, or down by a third.
MOVING_LEVELS = 3  # Chosen: only the busiest channels' levels move. It bounds the time.

# Noise

USUAL_NOISE = {"rate": 0.1, "count": 0.5, "early": 1.0, "score": 1.0}  # Tuned.
NOISE_PRIOR_POSTS = 3  # Tuned: the usual noise counts as this many posts.
LEAST_NOISE_ERRORS = 0.4  # Tuned: a noise is at least this many of its own standard errors.
NOISE_SLACK = 0.03  # Tuned: keeps a noise near zero from being held as certain.
LEAST_HEADROOM = 0.05  # Tuned: a rate at its ceiling keeps this share of its variance.

# Outliers

LEAST_TO_JUDGE = 5  # Chosen: with fewer results, none is called an outlier.
NOT_BY_CHANCE = 1e-9  # Chosen: a run of views with no act that is less likely was not measured.
RARE_SHARE, RARE_COUNT = 0.03, 2  # Chosen: a class of results is rare up to the larger of these.
OUTLIER_RATIO = 5  # Chosen: a rare result this many times what was expected is capped.
REPORTED_RATIO = 20  # Chosen: and at this many times, the report says so.
LUCKY_ACTS = 3  # Derived: chance adds this many acts to an expectation of none, one time in 20.
CONFIRMATIONS = 3  # Chosen: this many outliers in a row are believed.
FIRST_RESULT_RATIO = 3  # Chosen: an item's only result is capped at this many times the usual rate.
ENOUGH_ACTS = 30  # Chosen: a result far larger than the rest is scaled down, but not below this.

# Maturity

USUAL_DELAY = 3 / 24  # Chosen: the age by which half of a result is in, on the broad curve.
BROAD_SHARE = {"rate": 0.5, "count": 1.0, "early": 1.0}  # Chosen: how far that curve applies.
BROAD_SD, LEAST_BROAD_SD = 0.5, 0.1  # Chosen: that share's deviation, before and after `learn`.
EVENT_SD = 0.25  # Chosen: the same, for the curve of late events.
LEAST_MATURITY = 0.01  # Chosen.
DELAY_GRID = tuple(2 ** (step / 2) / 86_400 for step in range(44))  # Chosen: 1 s to a month.
STEP_NOISE = 0.002  # Chosen: the least variance of a measured step of the curve.

# The solver

MAX_STEPS = 30  # Chosen.
SETTLED = 0.1  # Derived: after a Newton step this small, the error is of the order of 0.01.
ROUGH = 0.5  # Chosen: after a step this large, the items' variance is estimated again.

# The choice

FLOOR = 0.005  # Chosen: the share of picks spread evenly, so that no item's propensity is zero.
SHARPNESS = 1.5  # Tuned: a split's power of each item's chance of being best, with no end in sight.
SOFTNESS = 0.04  # Tuned: items this many deviations apart in value share the picks.
HORIZON = 3.0  # Tuned: a pool is expected to last this many times as long again as it has.
ESTABLISHED, MOST_STAYING = 150, 10  # Tuned: after so many picks, up to so many times longer still.
PICKS_PER_ITEM = 1.5  # Tuned: a new pool counts as having lasted this long.
CROWD = 8  # Tuned: with more items, the next leader comes sooner, which shortens the horizon.
FIRST_EVENTS = 4.0  # Tuned: what a post is taken to teach until there has been one.
RUN, LONGEST_RUN = 0.5, 2.0  # Tuned: the length of the run of tries that is valued.
WHOLE_POOL, LEADERS, NEAREST, UNTRIED, SAMPLE = 128, 16, 32, 8, 24  # Chosen: a shortlist's sizes.
REACH, LEAST_GAP, NARROW_CONE = 0.48, 0.08, 0.6  # Tuned: which cosines answer a query.
KEYWORD_COVER = 0.51  # Chosen: more than half of the words that the best match shares.

# Context

PROBE_SHARE = 0.2  # Chosen: of picks, for neglected items, until context has shown an effect.
CONTEXT_ITEMS = 48  # Chosen: the most tried of a tribe get effects of their own.
CATEGORIES, MESSAGE_WORDS, RAMPS, MESSAGE_AXES = 128, 64, 72, 32  # Chosen: the most features.
MOST_KNOTS = 10  # Chosen: for one numeric attribute.
LEAST_USES, LEAST_SHARE = 2, 0.002  # Chosen: a rarer value, such as a user's id, is no feature.
LEAST_RESULTS = 8  # Chosen: fewer are not fitted.
REFIT_GROWTH = 0.15  # Chosen: a context model is fitted again once this share of results is new.
CONTEXT_STEPS = 6  # Chosen: rounds of fitting the prior variances.
FIRST_EFFECT = 0.1  # Tuned: the share of the reward's variance that they start from.
SHARED_WEIGHT = 2.0  # Tuned: an attribute's variance is drawn to its kind's, as by so many weights.
LEAST_LOG_BF = 2.5  # Tuned: the log Bayes factor from which context is used at all.
LEAST_MESSAGE_LOG_BF = -3.0  # Tuned: the same for embedded messages, whose effects are weak.
MANY_MESSAGES = 300  # Chosen: it applies from this many.
NEGLIGIBLE = 1e-4  # Chosen: an attribute that explains a smaller share is not stored.
ITEM_OPTIMISM, CONTEXT_OPTIMISM = 2.0, 0.7  # Tuned: the bonus, in deviations of each part.
MOVED_SHARE, MOVERS = 0.25, 3  # Chosen: which attributes a pick names, beside its strongest.
FALSE_DISCOVERIES = 0.05  # Chosen.
LEAST_SEGMENT, SEGMENTS = 30, 20  # Chosen: a segment's fewest results, and how many are reported.
TASTES, TASTE_WORDS = 400, 300  # Chosen: the most pairs kept, and the most words looked at.
TASTE_RIDGE = 2.0  # Tuned: in items of known effect.
TASTE_LIFE = 200  # Tuned: a tribe's own results halve the weight of others' after this many.

# Checkpoints

LONG_HISTORY = 100  # Chosen: a pool with fewer results, all of one period, is quick to infer.
LIFETIME, MATURING_LIFETIME = 0.25, 0.002  # Chosen: 6 hours; 3 minutes while results mature.
STALE_SHARE = 0.1  # Chosen: a checkpoint lapses once an item's evidence has grown by this share,
STALE_SHIFT = 0.4  # or its estimate would have moved by this many standard deviations,
STALE_SURPRISE = 2.5  # or its new results are this many deviations from what was expected.

# Guardrails

LEAST_BREACH = 2.0  # Chosen: the least log-likelihood ratio that holds an item back.
BREACH_GROWTH = 0.5  # Tuned: it grows by this with the log of the pool's traffic.

# The report

INTERVAL = 0.9  # Chosen.
WINNER = 0.99  # Chosen: a winner's least chance of being best.
WINNER_ODDS = 3  # Tuned: and the least odds that it differs from each tried rival at all.
LOSER, LOSER_ATTEMPTS = 0.99, 3  # Chosen: a loser's chance of trailing, and its fewest attempts.

# What `learn` fits across pools

FIT_ROUNDS, FIT_STEPS = 3, 8  # Chosen.
FIT_PRIOR_ITEMS = 4  # Tuned.
VARIANCE_MARGIN = 0.035  # Tuned: pools differ, and too narrow a prior costs more than too wide.
LEAST_POOLS, LEAST_EXAMPLES = 4, 4  # Chosen: the fewest to learn a level, or wording, from.
PRIOR_POOLS, USUAL_LEVEL_VARIANCE, LEAST_LEVEL_VARIANCE = 2, 1.0, 0.1  # Tuned.
LEAST_ENDED, ENDED_SHARE = 8, 0.75  # Chosen: so many ended pools show how long one lasts.
LEAST_IDLE, LIFESPANS = 1, 20  # Chosen: the least silence that ends a pool, and the quantiles kept.
OLD_POOL = 0.01  # Chosen: the weight that a pool keeps, however long ago it ended.
VOCABULARY, DIRECTIONS = 1000, 128  # Chosen: the text model's words, and its axes of meaning.
MOST_TEXT_EFFECT = 1.5  # Chosen: in log rate.
TEXT_SHARES = (0.07, 0.02, 0.15, 0.07, 0.03, 0.1)  # Tuned: of the items' variance, by block:
# words, length, meaning, n-grams, style and traits.
LEAST_TEXT_VARIANCES = (1e-3, 0.03, 1e-3, 1e-3, 0.1, 1e-3)  # Tuned: so a trifle stays small.
TEXT_PRIOR_WEIGHTS = (2, 2, 10, 2, 2, 2)  # Tuned: each share counts as this many known weights.
TEXT_STEPS = 5  # Tuned.
RARE_WORD_POWER, BROAD_AXIS_POWER = 0.15, 0.4  # Tuned: they widen those two kinds' priors.
POOL_LEVEL_VARIANCE = 0.6  # Tuned: how much pools are taken to differ, until they show it.
ERA_POOLS = 30  # Tuned: a pool is set against about this many of its time.
STYLES = 24  # Chosen: the most signs of style.
GRAMS, GRAM_DIRECTIONS, TRAITS = 3000, 192, 200  # Chosen: the most n-grams, their axes, and traits.
OPENING = 300  # Chosen: n-grams are read from this many characters.
TEXT_NOISE_ITEMS = 30  # Chosen: the assumed noise counts as this many items.
MANY_ACTS = 10  # Chosen: from so many, a post's own log rate is taken as it is.
NEIGHBOURS = 25  # Tuned: a post is set against this many before it, and as many after.

# Drafts

LEAST_ACCOUNT = 20  # Chosen: a tribe with fewer tried items gets no account of its own.
LEAST_TESTED, TESTED_SHARE = 10, 0.2  # Chosen: the latest posts, on which the model is tested.
PAIR_REACH = 10  # Chosen: each is compared with this many that follow it.
LIBRARY, SKETCH = 1000, 96  # Chosen: the posts searched for similar ones, and their size.
SIMILAR, LEAST_SIMILARITY = 3, 0.25  # Chosen: how many are shown, and their least cosine.
REASONS, LEAST_REASON = 3, 0.02  # Chosen: on each side, and the least effect in log rate.
UNKNOWN_SD = 0.8  # Chosen: the deviation of a post's log rate, with too few to tell.
