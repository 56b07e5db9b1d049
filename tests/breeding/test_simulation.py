from statistics import fmean

from tests.benchmarks.breeding import play


def test_at_real_rates_children_are_bred_and_served_and_beat_the_best_seed():
    seasons = [play(seed, breeding=True, days=30) for seed in range(3)]
    assert fmean(season.children for season in seasons) >= 3
    assert fmean(season.share_to_children for season in seasons) > 0.25
    assert fmean(season.best_rate for season in seasons) > 1.15
    assert fmean(season.earned for season in seasons) > 1  # More than the best seed could earn.
