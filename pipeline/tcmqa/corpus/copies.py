"""Printed copies, each brought into its item's own option order and with the maintainer's text corrections."""

from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from tcmqa.corpus.decisions import Decision
from tcmqa.corpus.identity import followed_by, identify_choice, identify_open, order_between
from tcmqa.storage.files import replacing
from tcmqa.storage.parquet import read_parquet, text_schema, write_parquet
from tcmqa.text.letters import LETTERS, remap

_ORDERS = text_schema("item_id arrangement")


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

    def rearrange(self, arrangement: str) -> str:
        """Returns the remapping from the old letters to the new."""
        move = order_between(self.arrangement, arrangement)
        if arrangement != self.arrangement:
            self.options = [self.options[move.index(letter)] for letter in LETTERS[: len(move)]]
            self.answer, self.arrangement = remap(self.answer, move), arrangement
        self.order = followed_by(self.order, move) if self.order else move
        return move


class OptionOrders:
    """The order in which each item was first published, kept for good.

    Replies and responses that name an item by id hold letters in that order. It must not change when another
    copy arrives with its options shuffled, or when the first copy is removed.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        table = read_parquet(path) if path.exists() else _ORDERS.empty_table()
        self.arrangements = dict(zip(table["item_id"].to_pylist(), table["arrangement"].to_pylist(), strict=True))
        self._stored = len(self.arrangements)

    def arrange(self, copy: Copy) -> str:
        return copy.rearrange(self.arrangements.setdefault(copy.copy_id, copy.arrangement))

    def save(self) -> None:
        if len(self.arrangements) > self._stored or not self._path.exists():
            with replacing(self._path) as temporary:
                write_parquet(
                    pa.table([list(self.arrangements), list(self.arrangements.values())], schema=_ORDERS), temporary
                )


def arranged_copies(
    valid: pa.Table, orders: OptionOrders, corrections: list[Decision]
) -> tuple[list[Copy], dict[str, tuple[str, str]]]:
    """The copies, and for each id that a correction retired: the id it became, and how its letters map."""
    names = ["copy_id", "options_id", "arrangement", "question", "options", "answer", "task", "hints", "ocr"]
    columns = [valid[name].to_pylist() for name in names]
    copies = [Copy(row, *values) for row, values in enumerate(zip(*columns, strict=True))]
    for copy in copies:
        orders.arrange(copy)
    retired: dict[str, tuple[str, str]] = {}
    for decision in (decision for decision in corrections if decision.question or decision.options):
        current, earlier_move = retired.get(decision.item, (decision.item, LETTERS))
        texts = {remap(letter, earlier_move): text for letter, text in decision.options.items()}
        for copy in [copy for copy in copies if copy.copy_id == current]:
            copies[copy.row] = corrected = _corrected(copy, decision.question, texts)
            move = orders.arrange(corrected)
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
