"""The workbook's columns and verdicts, which are recognised in any of the languages."""

import re
from dataclasses import dataclass

from tcmqa.core.language import LANGUAGES, _, in_language
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import name_key
from tcmqa.release.answer_breakdown import in_words
from tcmqa.release.review.drafts import draft_of
from tcmqa.release.review.queue import CHECK, ITEM, LEFT_OUT, PAIR, Queue, QueueEntry

HEADINGS = {
    "id": _("Id (do not change)"),
    "verdict": _("Verdict"),
    "answer": _("Right answer"),
    "why": _("Why it is here"),
    "page": _("As printed"),
    "question": _("Question"),
    **{letter: letter for letter in LETTERS},
    "key": _("Key"),
    "votes": _("What others chose"),
    "defect": _("Defect"),
    "note": _("Reason (published)"),
}
TO_FILL = ("verdict", "answer", "defect", "note")
VERDICT_NAMES = {
    "keep": _("Keep"),
    "correct": _("Correct"),
    "either": _("Either is right"),
    "exclude": _("Exclude"),
    "merge": _("Same item"),
    "separate": _("Different items"),
    "ok": _("Agrees with the page"),
    "wrong": _("Differs from the page"),
}
VERDICTS = {
    ITEM: ("keep", "correct", "either", "exclude"),
    LEFT_OUT: ("correct", "either", "exclude"),
    PAIR: ("merge", "separate"),
    CHECK: ("ok", "wrong"),
}
_NOT_IN_A_CELL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Wording:
    """An entry's text as its row shows it."""

    question: str
    options: list[str]
    key: str


def wording_of(queue: Queue, entry: QueueEntry) -> Wording:
    if entry.subject == LEFT_OUT:
        draft = draft_of(queue.subjects.left_out[entry.entry_id])
        return Wording(draft.question, draft.options, draft.answer)
    item = queue.subjects.items[entry.item_ids[0]]
    key = (
        "/".join([item["answer"], *item["also_right"]]) if item["options"] else in_words(item["format"], item["answer"])
    )
    return Wording(item["question"], item["options"], key)


def for_a_cell(text: str) -> str:
    return _NOT_IN_A_CELL.sub("\ufffd", text)


def by_any_name(names: dict[str, str]) -> dict[str, str]:
    """Each key, by its name in every language and by itself."""
    return {name_key(in_language(name, language)): key for key, name in names.items() for language in LANGUAGES} | {
        name_key(key): key for key in names
    }
