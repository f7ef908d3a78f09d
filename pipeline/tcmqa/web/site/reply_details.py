"""The replies to some items, each with how it was read and scored."""

import math
from dataclasses import dataclass, field

from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.scores.per_item import LABELS
from tcmqa.formats import Rules
from tcmqa.release.answer_breakdown import Part, breakdown, in_words, letters_breakdown
from tcmqa.release.reply_scores import ScoredLetters, is_one_of_several, key_of, scores_of_repeats
from tcmqa.release.results import PREDICTIONS, ResultRow
from tcmqa.web.site.contents import Contents, Entrant, primary_score
from tcmqa.web.site.data_files import compact

_AMONG = "item_id IN (SELECT unnest(?::TEXT[]))"
_OF_CHOICES = ("precision", "recall", "f1", "accuracy_rotation_mean", "accuracy_majority", "sample_agreement")
_SAID_IN_WORDS = ("unreadable", "cut_off", "too_long", "refused", "dose_mae_coverage")


@dataclass
class ShownReply:
    output: str | None = None
    reasoning: str | None = None
    finish: str | None = None  # unless it simply stopped
    order: str | None = None  # unless it is the item's
    answer: str | None = None  # that was scored, in the item's letters; empty if none could be read
    score: float | None = None
    readings: list[str | None] = field(default_factory=list)  # the scan, the careful reading and its rule
    first_tokens: list[float | None] = field(default_factory=list)  # percent, by the letter as asked
    parts: list[Part] = field(default_factory=list)
    measures: dict[str, float | None] = field(default_factory=dict)


@dataclass
class Attempt:
    """An entrant's replies to an item."""

    entrant: int
    replies: list[ShownReply]
    score: float | None = None  # this and the next two, only where there are several
    majority: str | None = None
    measures: dict[str, float | None] = field(default_factory=dict)
    is_withheld: bool = False


class ReplyDetails:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._letters = contents, ScoredLetters(contents.results.protocols)
        self._rules = Rules(**contents.results.settings["rules"])

    def of(self, items: dict[str, ResultRow]) -> dict[str, list[Attempt]]:
        results, ids = self._contents.results, list(items)
        replies = results.arrow(f"FROM {PREDICTIONS} WHERE {_AMONG} ORDER BY model, protocol, rotation, sample", ids)
        repeats = scores_of_repeats(results, replies)
        stored = {
            (row["model"], row["protocol"], row["item_id"]): row
            for row in results.rows(f"FROM scores WHERE {_AMONG}", ids)
        }
        numbers = {entrant: at for at, entrant in enumerate(self._contents.entrants)}
        attempts: dict[str, dict[Entrant, Attempt]] = {item_id: {} for item_id in ids}
        for reply in replies.to_pylist():
            item, entrant = items[reply["item_id"]], Entrant(reply["model"], reply["protocol"])
            scores, own = stored.get(key_of(reply)[:3], {}), attempts[reply["item_id"]]
            if entrant not in own:
                own[entrant] = self._attempt(numbers[entrant], item, reply, scores)
            if is_one_of_several(reply):
                scores = repeats.get(key_of(reply), {})
            own[entrant].replies.append(self._reply(item, reply, scores, own[entrant].is_withheld))
        return {item_id: sorted(own.values(), key=lambda one: one.entrant) for item_id, own in attempts.items()}

    def _attempt(self, number: int, item: ResultRow, reply: ResultRow, scores: ResultRow) -> Attempt:
        attempt = Attempt(
            number, [], is_withheld=self._contents.withheld.hides_reply(reply["protocol"], item["item_id"])
        )
        if is_one_of_several(reply):
            attempt.score = compact(primary_score(scores, item, self._contents.measures))
            attempt.majority, attempt.measures = scores.get("majority_answer"), _measures(item, scores)
        return attempt

    def _reply(self, item: ResultRow, reply: ResultRow, scores: ResultRow, is_withheld: bool) -> ShownReply:
        shown = ShownReply(finish="unfinished" if reply["thought"] == "unfinished" else reply["finish"])
        shown.finish = None if shown.finish == "stop" else shown.finish
        shown.order = None if LETTERS.startswith(reply["option_order"]) else reply["option_order"]
        shown.first_tokens = [
            compact(round(100 * math.exp(min(value, 0)), 1)) for value in reply["letter_logprobs"] or ()
        ]
        if not is_withheld:
            shown.output = reply["output"]
            shown.reasoning = reply["reasoning"] if (reply["reasoning"] or "") not in reply["output"] else None
        shown.score = compact(primary_score(scores, item, self._contents.measures))
        if shown.score is None:
            return shown
        shown.measures = _measures(item, scores)
        if item["options"]:
            column = "chosen" if "chosen" in scores else self._letters.column(reply["protocol"], item["format"])
            shown.answer = scores.get(column) or ""
            shown.readings = [scores["scan"], scores["reading"], scores["rule"]]
            shown.parts = letters_breakdown(shown.answer, item["answer"]) if item["format"] == "multi_choice" else []
        elif not is_withheld:
            shown.answer = in_words(item["format"], scores["reading"])
            shown.parts = breakdown(item, scores["reading"], scores["pairs"], self._rules)
        return shown


_NO_MEASURES = {*LABELS.names, *_SAID_IN_WORDS, "rotation", "sample"}


def _measures(item: ResultRow, scores: ResultRow) -> dict[str, float | None]:
    names = _OF_CHOICES if item["options"] else [name for name in scores if name not in _NO_MEASURES]
    return {name: compact(round(scores[name], 4)) for name in names if scores.get(name) is not None}
