import subprocess
import sys

import pytest

from semantic_loop.signals.models.playbook import Survey
from semantic_loop.signals.rules.playbook import own_findings
from semantic_loop.signals.rules.playbook.contrasts import Sums
from semantic_loop.signals.rules.playbook.features import subject_of
from semantic_loop.signals.rules.playbook.wording import SUBJECTS
from tests.signals.accounts import CAROUSELS, EVENINGS, NOW, account, claims_of, posts, shuffled
from tests.support.backends import on_each_backend


@on_each_backend
def test_planted_effects_surface_and_what_merely_goes_with_them_does_not(store):
    (loop := account(posts(0), store=store)).reflect()
    lifts = {claim.name: claim.measurement.lift for claim in loop.playbook().live}
    assert lifts == pytest.approx(
        {
            'Posts in the "carousel" format earn more likes': 1,
            "Posts published from 18:00 to 18:59 UTC earn more likes": 1,
            'Items that mention "code", "discount" or "sale" earn fewer likes': -0.5,
        },
        rel=0.45,  # The policy draws the log rates of noisy posts towards their level.
    )

    # They stay out of other tribes, and out of what release 0.1 reads.
    assert not loop.playbook(tribe="other").live
    record = store.get_tribe_record("default")
    assert {*record.survey.contrasts, *record.loop_survey.contrasts} <= {*SUBJECTS}
    assert not record.loop_survey.variants


def test_shuffled_results_seldom_yield_a_claim():
    # At the promised 5%, more than two of ten is a chance of 1%.
    assert sum(bool(claims_of(shuffled(posts(seed, size=120), seed))) for seed in range(10)) <= 2


def test_a_word_is_not_claimed_beside_a_surer_group_that_holds_it():
    sums = Sums(1, 1, 1, 1, 9, 9, 1)
    chosen = {"topic:sale code": (sums, -9), "topic:code": (sums, 5), "topic:cat": (sums, 5)}
    _, found = own_findings.read_from(own_findings.kept_in(Survey(), [chosen], chosen))
    assert [each.feature for each in found] == ["topic:sale code", "topic:cat"]


def test_reading_a_playbook_needs_no_numpy():
    code = "import sys, semantic_loop.signals.playbook; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("written", [None, "2025-06-01", "2025-06-01T00:00:00Z"])
def test_posts_with_no_hour_are_neither_at_midnight_nor_at_another_hour(written):
    made = posts(1, size=160, hours=[9])
    for post in made[::2]:
        post["metadata"]["publishedAt"] = written
        post |= {"at": None, "likes": post["likes"] * 4}
    found = claims_of(made)
    assert CAROUSELS in found
    assert not [claim for claim in found if claim.startswith("time:")]


def test_an_hour_is_utc_only_when_the_clock_is():
    made = posts(2, size=120, hours=[9, 12, 18])
    for post in made:
        post["metadata"]["publishedAt"] = post["at"].isoformat().replace("+00:00", "+02:00")
    claim = claims_of(made)[EVENINGS.replace(" UTC", "")]
    assert claim.name == "Posts published from 18:00 to 18:59 earn more likes"


def test_metadata_is_claimed_only_when_short_and_cannot_pose_as_a_finding():
    made = posts(3, size=120)
    for post in made[::3]:
        post["likes"] *= 5
        post["metadata"] |= {"a" * 61: "x", "b": "x" * 61, "hour": "Late\nnight"}
        post["metadata"] |= {"parentId": "p1", "claims": ["@findings"], "at": str(NOW) * 9}
    names = [claim.name for claim in claims_of(made).values()]
    assert 'Items whose "hour" is "late night" earn more likes' in names


@pytest.mark.parametrize(
    ("feature", "subject"),
    [
        ("time:weekday=Monday UTC", "Posts published on a Monday (UTC)"),
        ("time:weekday=Monday", "Posts published on a Monday"),
        ("topic:sale", 'Items that mention "sale"'),
        ('trait:tags=a" {b}\x1b', r'Items tagged "a\" {b}"'),
    ],
)
def test_a_claim_names_its_feature_in_plain_words(feature, subject):
    assert subject_of(feature) == subject
