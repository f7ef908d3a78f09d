"""What lists of items need: a line for each item, its ids, and the sets that it is in."""

from dataclasses import dataclass
from functools import cached_property, partial

from tcmqa.release.answer_breakdown import in_words
from tcmqa.release.results import ResultRow
from tcmqa.web.site.contents import Contents, by_item, is_disputed
from tcmqa.web.site.data_files import Makers, Said

LINES_A_FILE = 100
_QUESTION_LENGTH, _ANSWER_LENGTH = 80, 40
# The members of each set, by its kind and name. A slice's kind is its task's name after "task=".
_SETS = """
    SELECT 'task' AS kind, task AS name, item_id FROM item_sources
    UNION SELECT 'source', path, item_id FROM item_sources JOIN documents USING (document_id)
    UNION SELECT 'domain', substr(slice, 8), item_id FROM slices WHERE slice LIKE 'domain=%'
    UNION SELECT 'status', status, item_id FROM items
    UNION SELECT 'task=' || task, slice, item_id FROM slices
"""
_DISPUTED = """
    SELECT DISTINCT item_id, printed_answer, path FROM item_sources JOIN documents USING (document_id)
    JOIN items USING (item_id) WHERE items.status = 'conflict' ORDER BY ALL
"""


@dataclass(frozen=True)
class ItemLine:
    item_id: str
    question: str | None
    key: str | None
    status: str
    is_choice: bool
    doubts: list[Said]
    printed_keys: list[tuple[str, str]]  # of a conflict, each with its file


class ItemLists:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @cached_property
    def _sets(self) -> list[ResultRow]:
        return self._contents.results.rows(f"SELECT DISTINCT kind, name FROM ({_SETS}) ORDER BY ALL")

    @property
    def set_numbers(self) -> dict[str, list[tuple[str, int]]]:
        """By their kind."""
        numbers: dict[str, list[tuple[str, int]]] = {}
        for at, one in enumerate(self._sets):
            numbers.setdefault(one["kind"], []).append((one["name"], at))
        return numbers

    @property
    def makers(self) -> Makers:
        starts = range(0, len(self._contents.items), LINES_A_FILE)
        return {
            "ids": self._ids,
            **{f"lines/{at}": partial(self._lines, start) for at, start in enumerate(starts)},
            **{f"sets/{at}": partial(self._members, **one) for at, one in enumerate(self._sets)},
        }

    def _members(self, kind: str, name: str) -> list[int]:
        found = self._contents.results.arrow(f"SELECT item_id FROM ({_SETS}) WHERE kind = ? AND name = ?", kind, name)
        return sorted(map(self._contents.position.__getitem__, found["item_id"].to_pylist()))

    def _ids(self) -> dict[str, object]:
        def named(query: str) -> list[tuple[str, int]]:
            rows = self._contents.results.rows(f"{query} ORDER BY ALL")
            return [(row["name"], self._contents.position[row["item_id"]]) for row in rows]

        return {
            "own": list(self._contents.position),
            "former": named("SELECT alias_id AS name, item_id FROM aliases WHERE alias_id != item_id"),
            "of_banks": named("SELECT DISTINCT source_id AS name, item_id FROM item_sources WHERE name IS NOT NULL"),
        }

    @cached_property
    def _disputed(self) -> dict[str, list[ResultRow]]:
        return by_item(self._contents.results.rows(_DISPUTED))

    def _lines(self, start: int) -> list[ItemLine]:
        return list(map(self._line, self._contents.items[start : start + LINES_A_FILE]))

    def _key(self, item: ResultRow) -> str:
        return "?" if is_disputed(item) else "/".join([short_answer(item, item["answer"]), *item["also_right"]])

    def _line(self, item: ResultRow) -> ItemLine:
        item_id = item["item_id"]
        is_open = item_id not in self._contents.withheld.items
        shows_keys = is_open or bool(item["options"])
        disputed = self._disputed.get(item_id, []) if shows_keys else []
        return ItemLine(
            item_id,
            _telling_part(item["question"]) if is_open else None,
            self._key(item) if shows_keys else None,
            item["status"],
            bool(item["options"]),
            self._contents.remarks(item_id, item["doubts"][:1]),
            [(short_answer(item, copy["printed_answer"]), copy["path"]) for copy in disputed],
        )


def short_answer(item: ResultRow, stored: str | None) -> str:
    text = stored or "" if item["options"] else in_words(item["format"], stored)
    return text if len(text) <= _ANSWER_LENGTH else text[:_ANSWER_LENGTH] + "…"


def _telling_part(question: str) -> str:
    """The items of one case differ only at the end."""
    half = _QUESTION_LENGTH // 2
    return question if len(question) <= _QUESTION_LENGTH else f"{question[:half]}…{question[-half:]}"
