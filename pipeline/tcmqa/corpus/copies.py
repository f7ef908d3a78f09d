"""Printed copies, each brought into its item's own option order and with the maintainer's text corrections."""

from dataclasses import dataclass, replace

import pyarrow as pa

from tcmqa.core.text.letters import LETTERS, remap
from tcmqa.corpus.decisions import Decision
from tcmqa.corpus.identity import followed_by, identify_choice, identify_open, order_between
from tcmqa.corpus.option_orders import OptionOrders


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
    order: str = ""  # for each printed position, its letter here

    @property
    def correct(self) -> tuple[str, ...]:
        """The same for copies that agree, whatever their option order."""
        return (
            tuple(sorted(self.arrangement[LETTERS.index(letter)] for letter in self.answer))
            if self.options
            else (self.answer,)
        )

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


def arranged_copies(
    valid: pa.Table, orders: OptionOrders, corrections: list[Decision]
) -> tuple[list[Copy], dict[str, tuple[str, str]]]:
    """The copies, and for each id that a correction retired: the id it became, and how its letters map."""
    names = ["copy_id", "options_id", "arrangement", "question", "options", "answer", "task", "hints", "ocr"]
    columns = [valid[name].to_pylist() for name in names]
    copies = [Copy(row, *values) for row, values in enumerate(zip(*columns, strict=True))]
    for copy in copies:
        copy.arrange(orders)
    retired: dict[str, tuple[str, str]] = {}
    for decision in (decision for decision in corrections if decision.question or decision.options):
        current, earlier_move = retired.get(decision.item, (decision.item, LETTERS))
        texts = {remap(letter, earlier_move): text for letter, text in decision.options.items()}
        for copy in [copy for copy in copies if copy.copy_id == current]:
            copies[copy.row] = corrected = _corrected(copy, decision.question, texts)
            move = corrected.arrange(orders)
            if corrected.copy_id != current:
                for old, (new, order) in list(retired.items()):
                    retired[old] = (corrected.copy_id, followed_by(order, move)) if new == current else (new, order)
                retired[current] = (corrected.copy_id, move)
    return copies, retired


def _corrected(copy: Copy, question: str | None, texts: dict[str, str]) -> Copy:
    question = question or copy.question
    options = [texts.get(letter, option) for letter, option in zip(LETTERS, copy.options, strict=False)]
    identity = identify_choice(question, options) if options else identify_open(question, copy.task, copy.hints)
    renamed = {"copy_id": identity.item_id, "options_id": identity.options_id, "arrangement": identity.arrangement}
    return replace(copy, question=question, options=options, **renamed)  # type: ignore[arg-type]
