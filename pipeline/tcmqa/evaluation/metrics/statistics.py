"""Statistics over per-item values. None of them depends on the order of its input."""

import math

import numpy as np
from scipy import special

from tcmqa.evaluation.intervals import Estimate

_MOST_DISTINCT = 64


def bootstrap_means(values: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Resampled means, drawn as counts of the distinct values, which costs nothing more for a large sample.

    More than 64 distinct values are grouped by quantile, and the groups spread to keep the exact variance.
    """
    points, counts = np.unique(values, return_counts=True)
    if len(points) > _MOST_DISTINCT:
        groups = np.array_split(np.sort(values), _MOST_DISTINCT)
        points, counts = np.array([group.mean() for group in groups]), np.array([len(group) for group in groups])
        centred = points - values.mean()
        points = values.mean() + centred * values.std() / math.sqrt(np.average(centred**2, weights=counts))
    return np.asarray(rng.multinomial(len(values), counts / len(values), resamples) @ points / len(values))


def percentile_interval(value: float, draws: np.ndarray) -> Estimate:
    low, high = np.quantile(draws, (0.025, 0.975))
    return Estimate(value, min(float(low), value), max(float(high), value))


def agreement_counts(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int, int]:
    """Both right, only the first, only the second, neither."""
    both, ours, theirs = (int(np.count_nonzero(right)) for right in (np.logical_and(first, second), first, second))
    return both, ours - both, theirs - both, len(first) - ours - theirs + both


def cohen_kappa(first: np.ndarray, second: np.ndarray) -> float | None:
    """None where both are always right, or always wrong."""
    both, ours, theirs, neither = agreement_counts(first, second)
    denominator = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
    return 2 * (both * neither - ours * theirs) / denominator if denominator else None


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p-value."""
    _, ours, theirs, _ = agreement_counts(first, second)
    return min(2 * float(special.bdtr(min(ours, theirs), ours + theirs, 0.5)), 1.0) if ours + theirs else 1.0


def paired_t(first: np.ndarray, second: np.ndarray) -> float:
    differences = first - second
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return 2 * float(special.stdtr(len(differences) - 1, -abs(differences.mean()) / error)) if error else 0.0


def holm(family: np.ndarray, own: float) -> float:
    """One p-value of a family, adjusted."""
    ordered = np.sort(family)
    return min(float((ordered * np.arange(len(ordered), 0, -1))[ordered <= own].max()), 1.0)


def binomial_expected(correct: np.ndarray, raters: int) -> np.ndarray:
    """Items with 0, 1, … correct raters, if raters were independent and equally good."""
    rate = correct.sum() / (raters * len(correct))
    return np.array(
        [len(correct) * math.comb(raters, k) * rate**k * (1 - rate) ** (raters - k) for k in range(raters + 1)]
    )


def chi_squared(correct: np.ndarray, raters: int) -> float | None:
    expected = binomial_expected(correct, raters)
    if raters < 2 or not expected.all():
        return None
    return float(((np.bincount(correct.astype(int), minlength=raters + 1) - expected) ** 2 / expected).sum())


def fleiss_kappa(correct: np.ndarray, raters: int) -> float | None:
    """On right or wrong."""
    rate = correct.sum() / (raters * len(correct))
    if raters < 2 or rate in (0, 1):
        return None
    wrong = raters - correct
    observed = (correct * (correct - 1) + wrong * (wrong - 1)).mean() / (raters * (raters - 1))
    by_chance = rate**2 + (1 - rate) ** 2
    return float((observed - by_chance) / (1 - by_chance))
