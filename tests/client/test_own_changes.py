"""A client's offline picks follow what it has changed itself."""

import pytest

from semantic_loop import ConflictError, UnavailableError, ValidationError
from tests.support.loopback import Response

DOWN = Response(status=503)
READING = {"views": 900, "likes": 40}


def offline_pick(service, client, *query, **request):
    service.down = DOWN
    try:
        return client.select(*query, **request)
    finally:
        service.down = None


def test_a_withdrawn_text_is_not_served_nor_the_new_one_credited_for_it(service, client):
    client.select(tribe="t")
    client.seed([{"id": "a", "content": "Hire slowly", "tribe": "t"}])
    pick = offline_pick(service, client, tribe="t")
    client.link("x", "early", pick_id=pick.id)

    client.seed([{"id": "a", "content": "Ship on Fridays"}])

    with pytest.raises(UnavailableError):
        offline_pick(service, client, tribe="t")
    with pytest.raises(ConflictError, match="no longer has"):
        client.link("x", "late", pick_id=pick.id)
    early, late = (
        client.ingest(None, "x", READING, pick_id=pick.id, post_id=post)
        for post in ("early", "late")
    )
    assert (early.counted, early.item.content, late.counted) == (True, "Hire slowly", False)
    assert "no longer has" in late.warnings[0]
    assert service.loop.store.get_candidates(["a"])[0].aggregate.attempts == 0


def test_a_correction_takes_an_offline_id_and_ends_the_old_route(service, client):
    routes = [{"id": "t", "examples": ["how to hire"]}, {"id": "u", "examples": ["ship it"]}]
    client.define_routes(routes)
    client.select("hire a van", route=True)
    client.select(tribe="t")
    pick = offline_pick(service, client, "hire a van", route=True)

    with pytest.raises(ValidationError, match="offline"):
        client.correct_route(None, "u", pick_id=pick.id)
    result = client.correct_route("hire a van", "u", pick_id=pick.id)

    assert (result.voided, client.route("hire a van").chosen) == (False, "u")
    assert "made offline" in result.warnings[0]
    with pytest.raises(UnavailableError):
        offline_pick(service, client, "hire a van", route=True)
    assert offline_pick(service, client, tribe="t").degraded


def test_a_renamed_tribe_is_not_served_under_its_old_name(service, client):
    client.select()
    client.rename_tribe("t", "u")

    with pytest.raises(UnavailableError):
        offline_pick(service, client)


def test_seeding_warns_of_items_that_it_takes_for_one(client, caplog):
    client.seed([{"content": "Same", "metadata": {"n": n}} for n in range(2)])

    assert any("items[1]" in r.message for r in caplog.records if ".client." in r.name)
