"""Every metric: a description, and a statistic that sees nothing but its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from tcmqa.evaluation.intervals import Estimate, Z, wilson
from tcmqa.evaluation.metrics import designs
from tcmqa.evaluation.metrics import statistics as stats
from tcmqa.evaluation.metrics.numbers import Number, Rows

SIGNIFICANCE, POWER = 0.05, 0.8


class Resampling(NamedTuple):
    resamples: int
    seed: int


Statistic = Callable[[Rows, Resampling], Estimate | float | None]


@dataclass(frozen=True)
class Metric:
    description: str
    statistic: Statistic
    unit: str = "share"  # or count, number, money, p


def _share(rows: Rows, resampling: Resampling) -> Estimate:
    return wilson(float(rows.values.sum()), len(rows.values))


def _mean_of(values: np.ndarray, resampling: Resampling) -> Estimate:
    draws = stats.bootstrap_means(values, resampling.resamples, np.random.default_rng(resampling.seed))
    return stats.percentile_interval(float(values.mean()), draws)


def _mean(rows: Rows, resampling: Resampling) -> Estimate:
    return _mean_of(rows.values, resampling)


def _exact_mean(rows: Rows, resampling: Resampling) -> float:
    return float(rows.values.mean())


def _sum(rows: Rows, resampling: Resampling) -> float:
    return float(rows.values.sum())


def _top_letter(rows: Rows, resampling: Resampling) -> Estimate:
    return wilson(int(np.bincount(rows.values[rows.values >= 0].astype(int), minlength=1).max()), len(rows.values))


def _capped_margins(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """When right, and when wrong."""
    capped = np.minimum(rows.values, np.quantile(rows.values, 0.99))
    return capped[rows.others == 1], capped[rows.others == 0]


def _margin(when: int) -> Statistic:
    return lambda rows, resampling: (
        _mean_of(margins, resampling) if len(margins := _capped_margins(rows)[when]) else None
    )


def _margin_gap(rows: Rows, resampling: Resampling) -> Estimate | None:
    right, wrong = _capped_margins(rows)
    if not len(right) or not len(wrong):
        return None
    rng = np.random.default_rng(resampling.seed)
    draws = [stats.bootstrap_means(margins, resampling.resamples, rng) for margins in (right, wrong)]
    return stats.percentile_interval(float(right.mean() - wrong.mean()), draws[0] - draws[1])


def _agreement(cell: int) -> Statistic:
    return lambda rows, _: stats.agreement_counts(rows.values, rows.others)[cell]


def _expected(rows: Rows, resampling: Resampling) -> float:
    return float(stats.binomial_expected(rows.values, int(rows.others[0]))[int(rows.place.slice.partition("=")[2])])


def _observed(rows: Rows, resampling: Resampling) -> float:
    return float(np.count_nonzero(rows.values == int(rows.place.slice.partition("=")[2])))


def _observed_ratio(rows: Rows, resampling: Resampling) -> float | None:
    return _observed(rows, resampling) / expected if (expected := _expected(rows, resampling)) else None


def _chi2_p(rows: Rows, resampling: Resampling) -> float | None:
    raters = int(rows.others[0])
    chi2 = stats.chi_squared(rows.values, raters)
    return None if chi2 is None else float(special.chdtrc(raters - 1, chi2))


def _macro(rows: Rows, resampling: Resampling) -> Estimate:
    """`others` are the tasks' standard errors."""
    mean, half = float(rows.values.mean()), Z * math.hypot(*rows.others) / len(rows.values)
    return Estimate(mean, max(mean - half, 0), min(mean + half, 1))


def _macro_p(rows: Rows, resampling: Resampling) -> float:
    total, error = abs(rows.values.sum()), math.hypot(*rows.others)
    return 2 * float(special.ndtr(-total / error)) if error else float(total < 1e-12)


def _difference(rows: Rows, resampling: Resampling) -> Estimate:
    if rows.place.basis == "parts":  # the tasks' differences, with their standard errors
        mean, half = float(rows.values.mean()), Z * math.hypot(*rows.others) / len(rows.values)
        return Estimate(mean, max(mean - half, -1), min(mean + half, 1))
    if rows.groups is None:  # in a release that knew no clusters
        return _mean_of(rows.values - rows.others, resampling)
    return designs.clustered_mean(rows.values - rows.others, rows.groups)


def _estimate(rows: Rows, resampling: Resampling) -> Estimate:
    """`others` is the number of items in the task."""
    strata = np.zeros(len(rows.values), int) if rows.groups is None else rows.groups
    return designs.sampled_mean(rows.values, strata, int(rows.others[0]))


def _gap(rows: Rows, resampling: Resampling) -> Estimate:
    """Of two scores on different items. `others` are their n, negative for the second."""
    sides = sorted(zip(rows.others.tolist(), rows.values.tolist(), strict=True), reverse=True)
    return designs.gap_between(*(wilson(score * abs(n), abs(n)) for n, score in sides))


def _reliability(rows: Rows, resampling: Resampling) -> float | None:
    """`values` are the items' variances. `others`, their covariances with the total, add up to its variance."""
    count, of_total = len(rows.values), float(rows.others.sum())
    return count / (count - 1) * (1 - float(rows.values.sum()) / of_total) if count > 1 and of_total > 1e-9 else None


def _detectable(rows: Rows, resampling: Resampling) -> float:
    """`others` are the standard errors of the differences between pairs of models."""
    return min((Z + float(special.ndtri(POWER))) * float(np.median(rows.others)), 1)


def _own(rows: Rows) -> float:
    return float(rows.values[rows.others == 1][0])


def _told_apart(rows: Rows, sign: int) -> int:
    """`others` is 1 where the other model is ahead, and -1 where it is behind."""
    return int(np.count_nonzero((rows.values < SIGNIFICANCE) & (rows.others == sign)))


def _rank_change(rows: Rows, resampling: Resampling) -> int:
    """`others` is 1 for the model's own score and 2 for a rival's; negative under the other protocol."""

    def ahead(side: int) -> int:
        return int((rows.values[rows.others == 2 * side] > rows.values[rows.others == side][0] + 1e-12).sum())

    return ahead(-1) - ahead(1)


METRICS: dict[str, Metric] = {
    "accuracy": Metric("Share of items whose chosen set of letters equals the key", _share),
    "accuracy_read": Metric("Accuracy by the careful reading of the reply", _share),
    "accuracy_logprob": Metric("Accuracy of the likeliest letter among the first tokens", _share),
    "accuracy_generated": Metric("Accuracy of the reply's text, where `accuracy` goes by the first token", _share),
    "accuracy_rotation_mean": Metric("Accuracy averaged over all rotations of the options", _mean),
    "accuracy_majority": Metric("Accuracy of the answer that most of an item's samples give", _share),
    "majority_tie": Metric("Share of items whose samples' vote is tied, and goes to the earliest answer", _share),
    "sample_agreement": Metric("Share of the pairs of an item's samples that give the same answer", _mean),
    "samples_unanimous": Metric("Share of items whose samples all give the same answer", _share),
    "unreadable": Metric("Share of replies in which the careful reading finds no answer", _share),
    "cut_off": Metric("Share of replies that ran out of tokens", _share),
    "too_long": Metric("Share of prompts that did not fit the model's context", _share),
    "refused": Metric("Share of requests that the provider's filter refused", _share),
    "logprob_tie": Metric("Share of items on which the two likeliest letters tie", _share),
    "first_token_is_letter": Metric("Share of replies whose likeliest first token is an option letter", _share),
    "letter_mass": Metric("Mean total probability of the letters at the first token", _mean),
    "top_letter_share": Metric("Share of single-answer replies that give the model's favourite letter", _top_letter),
    "precision": Metric("Mean per-item precision", _mean),
    "recall": Metric("Mean per-item recall", _mean),
    "f1": Metric("Mean per-item F1", _mean),
    "f1_guarded": Metric("F1 that refuses to pair clinical opposites", _mean),
    "f1_tau_065": Metric("F1 with labels paired at τ = 0.65", _mean),
    "f1_tau_075": Metric("F1 with labels paired at τ = 0.75", _mean),
    "options_named": Metric("Mean number of options named", _mean, "number"),
    "dose_cosine": Metric("Mean cosine of the dose vectors", _mean),
    "dose_mae": Metric("Mean absolute dose error on matched herbs, in grams", _mean, "number"),
    "dose_mae_coverage": Metric("Share of items that have a dose error", _share),
    "doses_left_out": Metric("Herbs, predicted or gold, whose dose is not given in grams", _sum, "count"),
    "margin_right": Metric("Mean margin when the first token is right", _margin(0), "number"),
    "margin_wrong": Metric("Mean margin when the first token is wrong", _margin(1), "number"),
    "margin_gap": Metric("Mean margin when right minus when wrong", _margin_gap, "number"),
    "coverage": Metric("Share of the scored items that the model has a reply to", _exact_mean),
    "difference": Metric("Mean per-item score minus the other's; over all tasks, the mean of those", _difference),
    "accuracy_estimate": Metric("Accuracy on all items, estimated from a sample of them", _estimate),
    "macro_estimate": Metric("Mean of the tasks' estimated scores", _macro),
    "seen_gap": Metric("Score on the items in a model's training data minus that on the others", _gap),
    "key_agreement": Metric("Share of items whose key is what the weighted vote of models and raters gives", _share),
    "top_suspects": Metric(
        "Items on which three voices, with two thirds of the weight, dispute the key", _sum, "count"
    ),
    "mean_difficulty": Metric("Mean over items of 1 less the models' mean score", _exact_mean),
    "mean_discrimination": Metric("Mean correlation of an item's scores with those on the rest", _exact_mean, "number"),
    "negative_discrimination": Metric(
        "Of the items that tell models apart, the share that weaker ones do better on", _exact_mean
    ),
    "unchosen_options": Metric("Share of items with a wrong option that no model or rater chose", _exact_mean),
    "reliability": Metric("Cronbach's α of the task, with the models as examinees", _reliability, "number"),
    "detectable_difference": Metric("The true difference between two models that is found 8 times in 10", _detectable),
    "cohen_kappa": Metric(
        "Cohen's κ on right or wrong", lambda rows, _: stats.cohen_kappa(rows.values, rows.others), "number"
    ),
    "both_right": Metric("Items that both have right", _agreement(0), "count"),
    "model_only": Metric("Items that only the model has right", _agreement(1), "count"),
    "practitioners_only": Metric("Items that only the majority has right", _agreement(2), "count"),
    "neither": Metric("Items that neither has right", _agreement(3), "count"),
    "mcnemar_p": Metric("Exact McNemar test", lambda rows, _: stats.mcnemar(rows.values, rows.others), "p"),
    "paired_t_p": Metric(
        "Paired t-test on per-item scores", lambda rows, _: stats.paired_t(rows.values, rows.others), "p"
    ),
    "macro_p": Metric("z-test on the mean of the per-task differences", _macro_p, "p"),
    "holm_p": Metric(
        "The paired test after Holm's correction", lambda rows, _: stats.holm(rows.values, _own(rows)), "p"
    ),
    "rank": Metric(
        "Place among complete models", lambda rows, _: 1 + int((rows.values > _own(rows) + 1e-12).sum()), "count"
    ),
    "rank_best": Metric(
        "One more than the models that are significantly ahead", lambda rows, _: 1 + _told_apart(rows, 1), "count"
    ),
    "rank_worst": Metric(
        "The last place, less the models that are significantly behind",
        lambda rows, _: 1 + len(rows.values) - _told_apart(rows, -1),
        "count",
    ),
    "macro_average": Metric("Mean of the tasks' primary scores, each task weighing the same", _macro),
    "macro_difference": Metric(
        "Mean of tasks minus that under another protocol", lambda rows, _: float(rows.values @ rows.others)
    ),
    "rank_change": Metric(
        "Places gained against another protocol or all items, among the models that are ranked both ways",
        _rank_change,
        "count",
    ),
    "channel_gap": Metric("First-token minus generated accuracy", lambda rows, _: float(rows.values @ rows.others)),
    "hard_gap": Metric("Score on all items minus on the hard subset", lambda rows, _: float(rows.values @ rows.others)),
    "response_accuracy": Metric("Share of practitioners' responses that equal the key", _share),
    "responses": Metric("Number of responses", lambda rows, _: len(rows.values), "count"),
    "rating_share": Metric("Share of rated responses with this difficulty rating", _exact_mean),
    "median_seconds": Metric("Median time per response", lambda rows, _: float(np.median(rows.values)), "number"),
    "one_label_share": Metric("Share of labelled responses that name exactly one domain", _exact_mean),
    "observed_items": Metric("Items with this many correct raters", _observed, "count"),
    "expected_items": Metric("The same, if raters were independent and equally good", _expected, "number"),
    "observed_ratio": Metric("Observed over expected items", _observed_ratio, "number"),
    "chi2": Metric(
        "χ² of observed against binomial counts",
        lambda rows, _: stats.chi_squared(rows.values, int(rows.others[0])),
        "number",
    ),
    "chi2_p": Metric("The p-value of χ², with one degree of freedom less for the fitted rate", _chi2_p, "p"),
    "fleiss_kappa": Metric(
        "Fleiss' κ on right or wrong", lambda rows, _: stats.fleiss_kappa(rows.values, int(rows.others[0])), "number"
    ),
    "items": Metric("Number of scored items", _sum, "count"),
    "share": Metric("This slice's share of the items", _exact_mean),
    "with_explanation": Metric("Items whose source prints an explanation", _sum, "count"),
    "with_difficulty": Metric("Items whose source prints a difficulty", _sum, "count"),
    "chance": Metric("Expected accuracy of guessing, worked out per item", _exact_mean),
    "funnel": Metric("How many there are at this step from pages to scored items", _sum, "count"),
    "input_tokens": Metric("Tokens of the prompts of the published replies, each request once", _sum, "count"),
    "output_tokens": Metric("Tokens of the published replies and their thoughts, each request once", _sum, "count"),
    "cost": Metric("The published replies' tokens at the model's price", _sum, "money"),
    "uncounted_replies": Metric("Published replies that lack a count of their tokens", _sum, "count"),
    "spent_input_tokens": Metric("Tokens of all prompts that the model was sent, over all runs", _sum, "count"),
    "spent_output_tokens": Metric("Tokens of all that the model wrote, over all runs", _sum, "count"),
    "spent": Metric("The tokens of all runs at the model's price", _sum, "money"),
    "spent_requests": Metric("Requests that may have been billed, over all runs", _sum, "count"),
    "uncounted_requests": Metric("Requests of all runs that lack a count of their tokens", _sum, "count"),
    "defects": Metric("Items in which the maintainer found this kind of defect", _sum, "count"),
    "extraction_error_rate": Metric("Share of the checked items that differ from their page", _share),
}


def definition(name: str) -> Metric:
    """A measure that has no entry, such as a plug-in format's, is published as its mean."""
    if name.startswith("position_bias_"):
        return Metric(f"Share of replies choosing position {name[-1].upper()}, minus that of keys there", _mean)
    if name.endswith("_estimate") and name not in METRICS:
        return Metric(f"The {name.removesuffix('_estimate')} on all items, estimated from a sample of them", _estimate)
    return METRICS.get(name) or Metric(f"Mean of the per-item {name}", _mean, "number")


def arithmetic_of(name: str) -> str | None:
    """Where its value is only a mean or a sum of its rows, so that a reader can do the same."""
    statistic = definition(name).statistic
    return (
        "mean" if statistic in (_share, _mean, _exact_mean, _macro, _estimate) else "sum" if statistic is _sum else None
    )


def number(name: str, rows: Rows, resampling: Resampling) -> Number | None:
    """None where the statistic does not exist; a missing number is never published as 0."""
    found = definition(name).statistic(rows, resampling) if len(rows.values) else None
    if found is None:
        return None
    estimate = found if isinstance(found, Estimate) else Estimate(float(found))
    parts = tuple(zip(rows.parts, rows.others.tolist(), strict=True)) if rows.parts else ()
    return Number(name, rows.place, *estimate, len(rows.values), parts)
