"""In seeded simulations, the intervals of estimates and differences cover the truth 94 to 97 times in 100."""

import numpy as np
import pytest
from scipy.special import expit

from tcmqa.corpus.clusters import clusters
from tcmqa.evaluation.metrics.designs import clustered_mean, sampled_mean
from tcmqa.evaluation.predictions.screening import drawing_order, sample_size

RUNS = 4000


@pytest.mark.parametrize(
    ("sizes", "shared"),
    [([1] * 200, 0), ([1] * 1000, 0), ([4] * 100, 2), ([20] * 25, 2), ([1] * 300 + [2, 3, 5, 12] * 20, 2)],
)
def test_a_difference(sizes, shared):
    """Each model has its own luck with a cluster."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)

    def right(skill):
        return rng.random((RUNS, len(groups))) < expit(skill + shared * rng.normal(size=(RUNS, len(sizes))))[:, groups]

    differences = right(0.8).astype(float) - right(0.4)
    intervals = np.array([clustered_mean(run, groups)[1:] for run in differences])
    truth = differences.mean()
    assert 0.94 <= np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) <= 0.97


def test_models_that_never_differ_are_not_proven_equal():
    assert clustered_mean(np.zeros(50), np.arange(50)).high > 0.03
    assert clustered_mean(np.ones(5), np.zeros(5, int)).low is None


@pytest.mark.parametrize(
    ("sizes", "rates", "points"),
    [([1500], [0.6], 5), ([600, 600, 100], [0.9, 0.25, 0.1], 5), ([900], [0.93], 3), ([12] * 80, [0.4, 0.7] * 40, 6)],
)
def test_an_estimate(sizes, rates, points):
    rng, strata = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    scores = (rng.random(len(strata)) < np.repeat(rates, sizes)).astype(float)
    listed = [np.flatnonzero(strata == at).tolist() for at in range(len(sizes))]
    samples = [drawing_order(listed, seed)[: sample_size(len(scores), points)] for seed in range(20)]
    covered = []
    for asked in samples * (RUNS // 40):
        # Shuffling within the strata is as good as drawing anew, and much quicker.
        scores = scores[np.argsort(strata + rng.random(len(strata)))]
        estimate = sampled_mean(scores[asked], strata[asked], len(scores))
        assert estimate.high - estimate.low <= 2 * points / 100
        covered.append(estimate.low <= scores.mean() <= estimate.high)
    assert 0.94 <= np.mean(covered) <= 0.97


def test_the_sample_at_the_papers_size():
    assert 2260 <= sample_size(38_279, 2) <= 2600
    assert sample_size(50, 2) == 50


def test_each_stratum_is_drawn_in_proportion():
    strata = [[f"{name}{at}" for at in range(size)] for name, size in zip("abc", (600, 300, 100), strict=True)]
    order = drawing_order(strata, 0)
    assert [sum(item[0] == name for item in order[:100]) for name in "abc"] == [60, 30, 10]
    assert order[:100] != drawing_order(strata, 1)[:100]


def test_what_makes_a_cluster():
    case = "患者男，45岁，胁肋胀痛三天，舌红苔黄。"
    listed = [("a", f"{case}\n其病位在", "1"), ("b", f"{case}治法是", "2"), ("c", f"{case}\n三日后发热。\n应选", "3")]
    listed += [("d", "麻黄的功效是", "4"), ("e", "桂枝的功效是", "4"), ("f", "肝开窍于", "5")]
    listed += [(f"x{at}", f"请从下列选项中选出最合适的一项。\n第{at}题", "organs") for at in range(60)]
    assert clusters(listed) == {"a": "a", "b": "a", "c": "a", "d": "d", "e": "d"}
