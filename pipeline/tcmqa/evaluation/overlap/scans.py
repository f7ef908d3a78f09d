"""Scan one training file."""

from pathlib import Path

from tcmqa.core.text.normal_forms import comparable
from tcmqa.evaluation.overlap.findings import QUESTION_AND_ANSWER, Condition, Findings, Hit
from tcmqa.evaluation.overlap.matcher import Matcher


def scan_file(path: Path, matcher: Matcher, name: str) -> Findings:
    found = Findings(Condition())
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(map(comparable, lines), 1):
            found.condition.records = number
            for item_id, texts in matcher.texts.items():
                if all(text in line for text in texts):
                    found.hits.append(Hit(item_id, QUESTION_AND_ANSWER, number, number, number, 0))
    return found
