"""Overlap of texts, and tolerant one-to-one matching of labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from tcmqa.core.text.normal_forms import comparable, fold
from tcmqa.core.text.opposites import differ_by_opposite
from tcmqa.formats.format_types import Rules

_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_WORD = re.compile(r"\w+(?:[.'-]\w+)*")
_CONTAINED = Fraction(99, 100)
_BY_CONTAINMENT = "linglan-containment"


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


def overlap(common: int, predicted: int, gold: int) -> Overlap:
    """All 0 when nothing is in common, also for an empty prediction."""
    if not common:
        return Overlap(0.0, 0.0, 0.0)
    return Overlap(common / predicted, common / gold, 2 * common / (predicted + gold))


def normal_label(label: str) -> str:
    return comparable(label).lower()


def text_units(predicted: str, gold: str) -> tuple[Counter[str], Counter[str]]:
    """Characters without separators; words where the gold is written with spaces."""
    if not _CJK.search(gold) and re.search(r"[^\W\d]{3}", gold):
        return Counter(_WORD.findall(fold(predicted).lower())), Counter(_WORD.findall(fold(gold).lower()))
    return Counter(normal_label(predicted).replace(",", "")), Counter(normal_label(gold).replace(",", ""))


def exact_f1(predicted: str, gold: str) -> Fraction:
    ours, theirs = text_units(predicted, gold)
    return Fraction(2 * (ours & theirs).total(), ours.total() + theirs.total() or 1)


def standard_label(label: str, synonyms: Mapping[str, str]) -> str:
    return synonyms.get(normal_label(label), label)


class LabelMatcher:
    """Compares every predicted label with every gold one, once, for matchings under several thresholds."""

    def __init__(self, predicted: Sequence[str], gold: Sequence[str], rules: Rules) -> None:
        self._rules = rules
        self._predicted = [standard_label(label, rules.synonyms) for label in predicted]
        self._gold = [standard_label(label, rules.synonyms) for label in gold]
        compare = {"method": exact_f1, _BY_CONTAINMENT: _containment}.get(rules.name, _linglan_similarity)
        self._similarity = [[compare(ours, theirs) for theirs in self._gold] for ours in self._predicted]

    def pairs(self, tau: float | None = None, guarded: bool = False) -> list[tuple[int, int]]:
        """One to one: positions in the predicted and in the gold list."""
        allowed = self._allowed(tau, guarded)
        return self._maximum(allowed) if self._rules.name == "method" else self._greedy(allowed)

    def matches(self, tau: float | None = None, guarded: bool = False) -> list[tuple[int, int]]:
        """The pairs that count. By containment a label may be in several."""
        if self._rules.name == _BY_CONTAINMENT:
            return list(self._allowed(tau, guarded))
        return self.pairs(tau, guarded)

    def overlap(self, tau: float | None = None, guarded: bool = False) -> Overlap:
        matches = self.matches(tau, guarded)
        if not matches or self._rules.name != _BY_CONTAINMENT:
            return overlap(len(matches), len(self._predicted), len(self._gold))
        precision = len({ours for ours, _ in matches}) / len(self._predicted)
        recall = len({theirs for _, theirs in matches}) / len(self._gold)
        return Overlap(precision, recall, 2 * precision * recall / (precision + recall))

    def _allowed(self, tau: float | None, guarded: bool) -> dict[tuple[int, int], Fraction]:
        threshold = Fraction(str(tau or self._rules.tau))  # 0.7 as written, not as a float
        if self._rules.name == _BY_CONTAINMENT:
            threshold = Fraction(0)
        by_method = self._rules.name == "method"
        return {
            (ours, theirs): similarity
            for ours, row in enumerate(self._similarity)
            for theirs, similarity in enumerate(row)
            if (similarity >= threshold if by_method else similarity > threshold)
            and not (guarded and differ_by_opposite(fold(self._predicted[ours]), fold(self._gold[theirs])))
        }

    def _maximum(self, allowed: dict[tuple[int, int], Fraction]) -> list[tuple[int, int]]:
        """As many pairs as possible; of such matchings the closest, so that doses are compared like for like."""
        from scipy.optimize import linear_sum_assignment

        if not allowed:
            return []
        weights = [[0.0] * len(self._gold) for _ in self._predicted]
        for (ours, theirs), similarity in allowed.items():
            weights[ours][theirs] = len(self._gold) + 1 + float(similarity)
        rows, columns = linear_sum_assignment(weights, maximize=True)
        return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if pair in allowed]

    def _greedy(self, allowed: dict[tuple[int, int], Fraction]) -> list[tuple[int, int]]:
        pairs: dict[int, int] = {}
        for ours in range(len(self._predicted)):
            free = [theirs for theirs in range(len(self._gold)) if (ours, theirs) in allowed and theirs not in pairs]
            if free:
                pairs[max(free, key=lambda theirs: allowed[ours, theirs])] = ours
        return [(ours, theirs) for theirs, ours in pairs.items()]


def _containment(predicted: str, gold: str) -> Fraction:
    ours, theirs = normal_label(predicted), normal_label(gold)
    return _CONTAINED if ours and theirs and (ours in theirs or theirs in ours) else Fraction(0)


def _linglan_similarity(predicted: str, gold: str) -> Fraction:
    ours, theirs = (normal_label(label).removesuffix("证") for label in (predicted, gold))
    return max(_containment(ours, theirs), exact_f1(ours, theirs))


def label_measures(matcher: LabelMatcher) -> dict[str, float | None]:
    return {
        **matcher.overlap()._asdict(),
        "f1_guarded": matcher.overlap(guarded=True).f1,
        "f1_tau_065": matcher.overlap(0.65).f1,
        "f1_tau_075": matcher.overlap(0.75).f1,
    }


def distinct(labels: Sequence[str]) -> list[str]:
    """A label given twice is one label."""
    return list({normal_label(label): label for label in reversed(labels)}.values())[::-1]
