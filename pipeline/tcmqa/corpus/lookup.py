"""Find the item that a reply or response is about, and the option order in which it was asked."""

from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from tcmqa.corpus.identity import identify_choice, order_between
from tcmqa.corpus.recognition import corpus
from tcmqa.corpus.validation import valid_items
from tcmqa.extraction import extracted_records, tidying
from tcmqa.extraction.banks.rows import QUESTION_NUMBER
from tcmqa.project import Project
from tcmqa.text.normalise import comparable, fold


class Found(NamedTuple):
    item_id: str
    order: str  # for each position as asked, the item's letter


class NotFound(NamedTuple):
    kind: str  # unknown, ambiguous, or rejected: the bank has the row, but it is no item
    reason: str


class Lookup:
    def __init__(self, project: Project) -> None:
        self._corpus, self._valid = corpus(project), valid_items(project)
        self._documents = extracted_records(project).rows("documents", ["document_id", "path", "sha256"])
        aliases = self._corpus.table("aliases").to_pydict()
        self._ours = dict(
            zip(aliases["alias_id"], map(Found, aliases["item_id"], aliases["option_order"]), strict=True)
        )
        self._answers: dict[tuple[str | None, str | None], Found | NotFound] = {}
        self._named: dict[str, set[str]] = {}

    def find(
        self,
        given_id: str | None,
        source: str | None = None,
        question: str | None = None,
        options: list[str] | None = None,
    ) -> Found | NotFound:
        """A row's own text is the best evidence of what was asked, so it is tried before its id."""
        by_text = self._by_text(question, options, source) if question else None
        if isinstance(by_text, Found) or (by_text and not given_id):
            return by_text
        if (given_id, source) not in self._answers:
            self._answers[given_id, source] = self._by_id(given_id, source)
        found = self._answers[given_id, source]
        if isinstance(found, Found) and options:
            asked, own = identify_choice("", options), identify_choice("", self._options[found.item_id])
            if asked.options_id != own.options_id:
                return NotFound("unknown", f"its options are not those of the item with id {given_id}")
            return Found(found.item_id, order_between(asked.arrangement, own.arrangement))
        return found

    def _by_id(self, given_id: str | None, source: str | None) -> Found | NotFound:
        if not given_id:
            return NotFound("unknown", "it has no id, and no question to be recognised by")
        if given_id in self._ours:
            return self._ours[given_id]
        rows = self._banks.get(given_id, [])
        if source:
            if not self._documents_named(source):
                return NotFound("unknown", f'its source "{source}" is no file under sources/')
            rows = [row for row in rows if row[0] in self._documents_named(source)]
        targets = {found for _, found in rows}
        if len(targets) > 1:
            paths = sorted(row["path"] for row in self._documents if row["document_id"] in dict(rows))
            advice = "add a `source` column" if len(paths) > 1 else "give the row's question and options"
            return NotFound("ambiguous", f"the id {given_id} stands for several items in {', '.join(paths)}; {advice}")
        if not targets:
            return NotFound("unknown", f"no item has the id {given_id}")
        return targets.pop() or NotFound("rejected", f"the bank's row {given_id} was rejected")

    def _by_text(self, question: str, options: list[str] | None, source: str | None) -> Found | NotFound:
        number = QUESTION_NUMBER.match(fold(question[:16]))
        for text in (question, tidying.without_type_marks(question[number.end() if number else 0 :])):
            if options and len(options) <= 10:
                asked = identify_choice(text, options)
                if found := self._ours.get(asked.item_id) or self._derived.get(asked.item_id):
                    own = identify_choice("", self._options[found.item_id])
                    if own.options_id == asked.options_id:
                        return Found(found.item_id, order_between(asked.arrangement, own.arrangement))
                    return self._as_printed(asked.item_id, asked.arrangement, found)
            elif rows := self._open.get(comparable(text)):
                ids = {item_id for document, item_id in rows if not source or document in self._documents_named(source)}
                if len(ids or rows) > 1 and len({item_id for _, item_id in rows}) > 1:
                    return NotFound("ambiguous", "its question is asked in several tasks; add a `source` column")
                return Found(ids.pop() if ids else rows[0][1], "")
        return NotFound("unknown", "no item has its question and options")

    def _as_printed(self, copy_id: str, arrangement: str, found: Found) -> Found:
        """The options have since been corrected, so the way leads through the printed copy."""
        printed = self._valid.table("valid", ["copy_id", "arrangement"]).to_pydict()
        row = printed["copy_id"].index(copy_id)
        order = self._corpus.table("item_sources", ["option_order"])["option_order"][row].as_py()
        return Found(found.item_id, "".join(order[printed["arrangement"][row].index(rank)] for rank in arrangement))

    def _documents_named(self, source: str) -> set[str]:
        if source not in self._named:
            name = source.replace("\\", "/").removeprefix("sources/")
            exact = [row for row in self._documents if name in (row["path"], row["document_id"])]
            loose = [
                row
                for row in self._documents
                if name in (PurePosixPath(row["path"]).name, PurePosixPath(row["path"]).stem)
            ]
            hashes = {row["sha256"] for row in exact or loose}  # a duplicate file stands for the one that was read
            self._named[source] = {row["document_id"] for row in self._documents if row["sha256"] in hashes}
        return self._named[source]

    @cached_property
    def _banks(self) -> dict[str, list[tuple[str, Found | None]]]:
        """Rejected rows count too: their id must not be taken for another bank's."""
        rows: dict[str, list[tuple[str, Found | None]]] = defaultdict(list)
        for copy in self._corpus.rows("item_sources", ["source_id", "document_id", "item_id", "option_order"]):
            rows[copy["source_id"]].append((copy["document_id"], Found(copy["item_id"], copy["option_order"])))
        for rejected in self._valid.rows("rejections", ["source_id", "document_id"]):
            rows[rejected["source_id"]].append((rejected["document_id"], None))
        return rows

    @cached_property
    def _items(self) -> list[dict[str, Any]]:
        return self._corpus.rows("items", ["item_id", "question", "options", "derived_from"])

    @cached_property
    def _options(self) -> dict[str, list[str]]:
        return {item["item_id"]: item["options"] for item in self._items}

    @cached_property
    def _derived(self) -> dict[str, Found]:
        derived = (item for item in self._items if item["derived_from"])
        return {
            identify_choice(item["question"], item["options"]).item_id: Found(item["item_id"], "") for item in derived
        }

    @cached_property
    def _open(self) -> dict[str, list[tuple[str, str]]]:
        questions = {item["item_id"]: comparable(item["question"]) for item in self._items if not item["options"]}
        rows = defaultdict(list)
        for copy in self._corpus.rows("item_sources", ["item_id", "document_id"]):
            if copy["item_id"] in questions:
                rows[questions[copy["item_id"]]].append((copy["document_id"], copy["item_id"]))
        return rows


_latest: dict[tuple[Any, ...], Lookup] = {}


def lookup(project: Project) -> Lookup:
    """Kept between partitions, since every recorded model needs the same one."""
    state = (corpus(project).folder, valid_items(project).folder)
    if state not in _latest:
        _latest.clear()
        _latest[state] = Lookup(project)
    return _latest[state]
