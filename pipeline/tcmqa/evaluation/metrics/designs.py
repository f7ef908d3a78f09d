"""Intervals for items that are not independent draws: those in clusters, and a stratified sample of a finite corpus."""

import math

import numpy as np
from scipy import special

from tcmqa.evaluation.intervals import Estimate, wilson

# Smaller strata are pooled, which can only widen an interval.
_SMALLEST_STRATUM = 5
# A stratum's share of a sample is rounded at random to whole items, with this variance.
_ROUNDING = 1 / 6


def clustered_mean(differences: np.ndarray, clusters: np.ndarray) -> Estimate:
    """A t interval on the clusters' summed residuals, with Bell and McCaffrey's correction for few or uneven ones."""
    count, mean = len(differences), float(differences.mean())
    sizes = np.bincount(clusters)
    residuals, sizes = np.bincount(clusters, differences - mean)[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2:
        return Estimate(mean)
    # One more difference of the largest size, so that two models that hardly ever differ get no interval of width 0.
    squares = np.sum(residuals**2 / (1 - sizes / count)) + (np.abs(differences).max() or 1) ** 2
    freedom = max(count**2 / np.sum(sizes.astype(float) ** 2) - 1, 1)
    half = float(special.stdtrit(freedom, 0.975)) * math.sqrt(squares) / count
    return Estimate(mean, max(mean - half, min(mean, -1)), min(mean + half, max(mean, 1)))


def sampled_mean(scores: np.ndarray, strata: np.ndarray, population: int) -> Estimate:
    """Of scores from 0 to 1 in a proportional sample: Wilson's interval at the size that gives the same variance."""
    count, mean = len(scores), float(scores.mean())
    unseen = 1 - count / population
    if not unseen:
        return Estimate(mean, mean, mean)
    pooled = np.unique(np.where(np.bincount(strata)[strata] < _SMALLEST_STRATUM, -1, strata), return_inverse=True)[1]
    means = np.bincount(pooled, scores) / np.bincount(pooled)
    within = np.sum((scores - means[pooled]) ** 2) / max(count - len(means), 1)
    variance = unseen * within / count + _ROUNDING * np.sum((means - mean) ** 2) / count**2
    # Replies that are all alike within each stratum show no spread, although the items not asked may have some.
    effective = mean * (1 - mean) / variance if within > 1e-12 else count / unseen
    return wilson(mean * effective, effective)._replace(value=mean)
