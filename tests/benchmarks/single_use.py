"""The social guide on an account's real posts: each day, one of five drafts is posted, once.

Every draft is a post that the account did publish, so its likes are known. The loop hears only
those of the drafts that it picks.
"""

import argparse
import csv
from datetime import timedelta
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from semantic_loop import LocalEmbedding
from tests.benchmarks.simulation import Simulation

PAST, DAYS, DRAFTS = 200, 150, 5
SHARE_HEARD_BY_DAY = {1: 0.7, 7: 1.0}


def imported(posts, seed, embedder):
    world = Simulation(seed, embedding=embedder, objective={"likes": 1})
    items = world.loop.seed(
        {"id": f"past {at}", "content": post["text"], "single_use": True}
        for at, post in enumerate(posts)
    )
    world.loop.ingest_many(
        {
            "item_id": item.id,
            "platform": "x",
            "post_id": item.id,
            "published_at": world.clock.now - timedelta(days=len(posts) + 7 - at),
            "metrics": {"likes": post["likes"]},
        }
        for at, (item, post) in enumerate(zip(items, posts, strict=True))
    )
    return world


def replay(posts, seed, embedder):
    """The mean over the days of the pick's log likes, less the mean of its day's drafts."""
    world, gains = imported(posts[:PAST], seed, embedder), []
    loop, likes = world.loop, np.array([int(post["likes"]) for post in posts])
    for day in range(DAYS):
        if day % 7 == 0:
            loop.learn()
        drafts = range(PAST + day * DRAFTS, PAST + (day + 1) * DRAFTS)
        loop.seed(
            {"id": str(at), "content": posts[at]["text"], "single_use": True} for at in drafts
        )
        pick, chosen = world.select()
        loop.link("x", chosen, pick_id=pick)
        loop.archive([str(at) for at in drafts if str(at) != chosen])
        for days, share in SHARE_HEARD_BY_DAY.items():
            totals = {"likes": round(share * likes[int(chosen)])}
            world.later(days * 86_400, loop.ingest, None, "x", totals, post_id=chosen)
        gains.append(np.log1p(likes[int(chosen)]) - np.log1p(likes[drafts]).mean())
        world.wait(days=1)
    return gains


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="the folder with posts_*.csv")
    embedder, stretch = LocalEmbedding(), PAST + DAYS * DRAFTS
    print("A typical pick's likes, over those of a typical draft")
    for path in sorted(parser.parse_args().data.glob("posts_*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            posts = list(csv.DictReader(file))
        starts = range(0, len(posts) - stretch + 1, stretch)
        gains = [gain for at in starts for gain in replay(posts[at : at + stretch], at, embedder)]
        ratio, error = np.exp(fmean(gains)), stdev(gains) / len(gains) ** 0.5
        print(f"  {path.stem[6:]:<12}{len(gains):5} days{ratio:8.2f} ± {ratio * error:.2f}")


if __name__ == "__main__":
    main()
