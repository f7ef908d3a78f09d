"""Choose wrong options that are close to a gold label without being right."""

import re
from collections.abc import Sequence

import numpy as np

from tcmqa.core.config.settings import Recognition
from tcmqa.formats import Rules
from tcmqa.formats.label_matcher import LabelMatcher, normal_label, standard_label

# Each 0.1 of cosine makes a label e times as likely to be drawn.
_TEMPERATURE = 0.1
# Syndrome names say the same in many words: 肾气不足 is 肾气虚, and 湿热壅阻 is 湿热蕴结.
_DEFICIENCY = re.compile("不足|[亏虚][虚损弱衰耗]|亏")
_FILLER = re.compile("(?:证候?|型|法)$|[内壅蕴阻炽][阻盛蕴结滞停生]|[邪犯中冷]")


def _elements(label: str) -> set[str]:
    return set(_FILLER.sub("", _DEFICIENCY.sub("虚", normal_label(label))))


def could_be_meant(label: str, others: Sequence[str], rules: Rules) -> bool:
    """Whether scoring would accept the label for one of the others, or one merely says more than the other."""
    for synonyms in ({}, rules.synonyms):
        if LabelMatcher([label], others, Rules(rules.tau, synonyms)).pairs():
            return True
        own, *rest = (_elements(standard_label(text, synonyms)) for text in (label, *others))
        if any(own <= other or other <= own for other in rest):
            return True
    return False


def draw_distractors(
    gold: Sequence[str],
    vocabulary: Sequence[str],
    cosines: np.ndarray,
    settings: Recognition,
    rules: Rules,
    rng: np.random.Generator,
) -> list[str]:
    """`cosines` are those of the vocabulary with the first gold label. Returns too few if too few fit."""
    cosines = cosines.round(4)  # so that rounding noise between machines rarely changes a draw
    nearest = np.argsort(-cosines, kind="stable")[: settings.neighbours + 1]
    fitting = nearest[(cosines[nearest] >= settings.min_cosine) & (cosines[nearest] <= settings.max_cosine)]
    # Sorting by score plus Gumbel noise is weighted sampling without replacement.
    drawn = fitting[np.argsort(-(cosines[fitting] / _TEMPERATURE + rng.gumbel(size=len(fitting))))]
    chosen: list[str] = []
    for label in (vocabulary[at] for at in drawn):
        if len(chosen) == settings.distractors:
            break
        if not could_be_meant(label, [*gold, *chosen], rules):
            # Written as the gold is, or the ending would give the answer away.
            chosen.append(label.removesuffix("证") + "证" * gold[0].endswith("证"))
    return chosen
