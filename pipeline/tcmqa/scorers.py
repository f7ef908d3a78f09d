"""The scorers as plain functions, for use without a project and in any field."""

from collections.abc import Mapping, Sequence
from typing import Any

from tcmqa.formats import Rules, cloze, entities, prescription
from tcmqa.formats.choice import read_choice, scan
from tcmqa.formats.doses import read_herbs
from tcmqa.formats.label_matcher import LabelMatcher, Overlap, distinct, normal_label, overlap

__all__ = [
    "character_f1",
    "entity_f1",
    "option_f1",
    "prescription_scores",
    "read_choice",
    "read_herbs",
    "scan",
    "tolerant_f1",
]


def option_f1(predicted: str, gold: str) -> Overlap:
    """Precision, recall and F1 of two sets of letters."""
    return overlap(len(set(predicted) & set(gold)), len(set(predicted)), len(set(gold)))


def character_f1(predicted: str, gold: str) -> float:
    """Overlap as multisets of characters, or of words in spaced scripts."""
    return cloze.score(predicted, gold, Rules()).measures["f1"] or 0.0


def entity_f1(predicted: Any, gold: Any) -> Overlap:
    """Each side is a list of {entity, type, count}, or a mapping from type to texts."""
    measures = entities.score(entities.FORMAT.gold(predicted), entities.FORMAT.gold(gold), Rules()).measures
    return Overlap(*(measures[name] or 0.0 for name in Overlap._fields))


def tolerant_f1(
    predicted: Sequence[str],
    gold: Sequence[str],
    tau: float = 0.7,
    *,
    guarded: bool = False,
    synonyms: Mapping[str, str] | None = None,
) -> Overlap:
    """Labels pair one to one when their character F1 is at least `tau`; `guarded` refuses clinical opposites."""
    return LabelMatcher(distinct(predicted), distinct(gold), _rules(tau, synonyms)).overlap(guarded=guarded)


def prescription_scores(
    predicted: Any, gold: Any, tau: float = 0.7, *, synonyms: Mapping[str, str] | None = None
) -> dict[str, float | None]:
    """Herb F1, dose cosine and dose error. Each side is text, or a list of {herb, dose_grams}."""
    return dict(
        prescription.score(read_herbs(predicted), prescription.FORMAT.gold(gold), _rules(tau, synonyms)).measures
    )


def _rules(tau: float, synonyms: Mapping[str, str] | None) -> Rules:
    return Rules(tau, {normal_label(label): standard for label, standard in (synonyms or {}).items()})
