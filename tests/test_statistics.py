"""Against scipy, statsmodels and scikit-learn."""

import numpy as np
import pytest
from scipy import stats as scipy_stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import contingency_tables, inter_rater, multitest, proportion

from tcmqa.evaluation.intervals import wilson
from tcmqa.evaluation.metrics import statistics


@pytest.mark.parametrize("seed", range(8))
def test_on_random_data(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(30, 900))
    first = (rng.random(size) < rng.uniform(0.2, 0.8)).astype(float)
    second = np.where(rng.random(size) < 0.4, first, rng.random(size) < 0.5)
    assert wilson(first.sum(), size)[1:] == pytest.approx(
        proportion.proportion_confint(first.sum(), size, method="wilson")
    )
    assert statistics.cohen_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    table = np.reshape(statistics.agreement_counts(first, second), (2, 2))
    assert statistics.mcnemar(first, second) == pytest.approx(contingency_tables.mcnemar(table, exact=True).pvalue)
    assert statistics.paired_t(first, second) == pytest.approx(scipy_stats.ttest_rel(first, second).pvalue)
    correct = rng.binomial(3, rng.beta(2, 2, size)).astype(float)
    assert statistics.fleiss_kappa(correct, 3) == pytest.approx(
        inter_rater.fleiss_kappa(np.column_stack([correct, 3 - correct]))
    )
    expected = size * scipy_stats.binom.pmf(range(4), 3, correct.mean() / 3)
    assert statistics.chi_squared(correct, 3) == pytest.approx(
        scipy_stats.chisquare(np.bincount(correct.astype(int)), expected).statistic
    )
    p_values = rng.random(12).round(1) ** 3
    assert [statistics.holm(p_values, p) for p in p_values] == pytest.approx(
        multitest.multipletests(p_values, method="holm")[1]
    )


@pytest.mark.parametrize("decimals", [0, 6])
def test_bootstrap_agrees_with_plain_resampling(decimals):
    values = np.random.default_rng(0).exponential(size=600).round(decimals)
    ours = statistics.percentile_interval(
        values.mean(), statistics.bootstrap_means(values, 5000, np.random.default_rng(1))
    )
    theirs = scipy_stats.bootstrap([values], np.mean, method="percentile", rng=2).confidence_interval
    assert ours[1:] == pytest.approx(theirs, abs=0.008)


def test_what_does_not_exist_is_none():
    assert statistics.cohen_kappa(np.ones(5), np.ones(5)) is None
    assert statistics.fleiss_kappa(np.full(5, 3.0), 3) is None
    assert statistics.chi_squared(np.zeros(5), 3) is None
