"""Printed copies, each brought into its item's own option order and with the maintainer's text corrections."""

from collections import defaultdict
from dataclasses import dataclass, replace

import pyarrow as pa

from tcmqa.core.text.letters import LETTERS, parse_letters, remap
from tcmqa.corpus.decisions import Decision
from tcmqa.corpus.identity import followed_by, identify_choice, identify_open, order_between
from tcmqa.corpus.option_orders import OptionOrders

_FROM_THE_RECORD = (
    "copy_id",
    "options_id",
    "arrangement",
    "question",
    "options",
    "answer",
    "task",
    "hints",
    "ocr",
    "doubts",
)
Retired = dict[str, tuple[str, str]]  # for each id: the id that it became, and how its letters map


@dataclass(slots=True)
class Copy:
    row: int
    copy_id: str
    options_id: str
    arrangement: str
    question: str
    options: list[str]
    answer: str
    task: str
    hints: str | None
    ocr: bool
    doubts: list[str]
    order: str = ""  # for each printed position, its letter here

    @property
    def correct(self) -> tuple[str, ...]:
        """The same for copies that agree, whatever their option order."""
        return (
            tuple(sorted(self.arrangement[LETTERS.index(letter)] for letter in self.answer))
            if self.options
            else (self.answer,)
        )

    @property
    def rank(self) -> tuple[bool, bool]:
        """An item is worded by its lowest: a clean copy before a doubted one, then a text layer before OCR."""
        return bool(self.doubts), self.ocr

    def arrange(self, orders: OptionOrders) -> str:
        return self.rearrange(orders.arrangement_of(self.copy_id, self.options, self.arrangement))

    def rearrange(self, arrangement: str) -> str:
        """Returns the remapping from the old letters to the new."""
        move = order_between(self.arrangement, arrangement)
        if arrangement != self.arrangement:
            self.options = [self.options[move.index(letter)] for letter in LETTERS[: len(move)]]
            self.answer, self.arrangement = remap(self.answer, move), arrangement
        self.order = followed_by(self.order, move) if self.order else move
        return move


def witnesses(group: list[Copy]) -> list[Copy]:
    """The copies that have a say on an item's key. A doubted one has none beside a clean one."""
    return [copy for copy in group if not copy.doubts] or group


def arranged_copies(valid: pa.Table, orders: OptionOrders) -> list[Copy]:
    columns = [valid[name].to_pylist() for name in _FROM_THE_RECORD]
    copies = [Copy(row, *values) for row, values in enumerate(zip(*columns, strict=True))]
    for copy in copies:
        copy.arrange(orders)
    return copies


def correct_texts(
    copies: list[Copy], orders: OptionOrders, corrections: list[Decision], earlier: Retired
) -> tuple[Retired, list[Decision]]:
    """Replace the copies that are corrected. Returns all retired ids, and the decisions as they bear on keys."""
    retired, on_keys = dict(earlier), []
    rows_of = defaultdict(list)
    for copy in copies:
        rows_of[copy.copy_id].append(copy.row)
    for decision in corrections:
        on_keys.append(decision)
        current, earlier_move = retired.get(decision.item, (decision.item, LETTERS))
        texts = {remap(letter, earlier_move): text for letter, text in decision.options.items()}
        for row in rows_of.pop(current, []) if decision.question or texts else ():
            copy = copies[row]
            corrected = _corrected(copy, decision.question, texts)
            move = corrected.arrange(orders)
            if corrected.copy_id != current:
                for old, (new, order) in list(retired.items()):
                    retired[old] = (corrected.copy_id, followed_by(order, move)) if new == current else (new, order)
                retired[current] = (corrected.copy_id, move)
            elif not LETTERS.startswith(move):
                corrected, on_keys[-1] = copy, _as_new_key(decision, copy, earlier_move, move)
            copies[row] = corrected
            rows_of[corrected.copy_id].append(row)
    return retired, on_keys


def _as_new_key(decision: Decision, copy: Copy, to_item: str, move: str) -> Decision:
    """Options that only change places leave the item and its order as they are, but the key means another text."""

    def moved(letters: str) -> str:
        return "".join(sorted(LETTERS[to_item.index(letter)] for letter in remap(letters, move)))

    given = remap(parse_letters(decision.answer or "") or "", to_item) or copy.answer
    return decision.model_copy(
        update={"answer": moved(given), "also_right": moved(remap(decision.also_right, to_item))}
    )


def _corrected(copy: Copy, question: str | None, texts: dict[str, str]) -> Copy:
    question = question or copy.question
    options = [texts.get(letter, option) for letter, option in zip(LETTERS, copy.options, strict=False)]
    identity = identify_choice(question, options) if options else identify_open(question, copy.task, copy.hints)
    renamed = {"copy_id": identity.item_id, "options_id": identity.options_id, "arrangement": identity.arrangement}
    return replace(copy, question=question, options=options, **renamed)  # type: ignore[arg-type]
