"""The report names the segments that prefer another item, and no others."""

import pytest

from tests.support.audiences import Audience


def with_clutter(audience):
    def ask(device):
        draw = audience.random
        return {"context": {"device": device, "plan": draw.choice("abc"), "age": draw.random()}}

    return ask


def test_a_planted_segment_is_named_while_its_items_are_rivals():
    audience = Audience()
    audience.serve(200, with_clutter(audience), learn_every=200, mobile=0.3)

    [segment] = audience.loop.report().segments

    assert (segment.tribe, segment.attribute, segment.value) == ("t", "device", "mobile")
    assert (segment.item_id, segment.usual_item_id) == ("short", "long")
    assert segment.rate > 0.7 > 0.35 > segment.usual_rate
    audience.loop.archive(["short"])
    assert audience.loop.report().segments == ()
    audience.loop.restore(["short"])
    assert audience.loop.report().segments == (segment,)
    audience.loop.seed([{"id": "short", "content": "Quick tip", "tribe": "t", "kind": "footer"}])
    assert audience.loop.report().segments == ()


@pytest.mark.parametrize("seed", range(2))
def test_none_is_named_where_a_device_only_lifts_every_item(seed):
    audience = Audience(seed)
    ask, devices = with_clutter(audience), []

    def answer(pick, _liked):
        score = float(audience.random.random() < (0.7 if devices[-1] == "mobile" else 0.3))
        audience.loop.ingest(None, "app", engagement_score=score, pick_id=pick.id)

    audience.serve(150, lambda device: devices.append(device) or ask(device), answer, 150)

    assert audience.loop.report().segments == ()
