"""Find the item that a reply or response is about, and the option order in which it was asked."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tcmqa.core.storage.outputs import Built
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable, fold
from tcmqa.corpus.earlier_ids import EarlierText
from tcmqa.corpus.identity import followed_by, identify_choice, order_between
from tcmqa.extraction import question_text
from tcmqa.extraction.banks.questions import QUESTION_NUMBER
from tcmqa_schemas.corpus import Alias, DocumentOutcome, Item, ItemSource, LapsedId, Rejection


class Found(NamedTuple):
    item_id: str
    order: str  # for each position as asked, the item's letter


class NotFound(NamedTuple):
    # unknown; ambiguous; rejected: the bank has the row, but it is no item; mismatch: its id and its text disagree
    kind: str
    reason: str


class Reference(NamedTuple):
    """What a row says of the item that it is about."""

    id: str | None = None
    source: str | None = None
    question: str | None = None
    options: list[str] | None = None


_NO_SUCH_QUESTION = NotFound("unknown", "no item has its question and options")


class Lookup:
    def __init__(self, corpus: Built) -> None:
        self._corpus, self._documents = corpus, corpus.rows(DocumentOutcome)
        self._ours = {alias.alias_id: Found(alias.item_id, alias.option_order) for alias in corpus.rows(Alias)}
        self._once_by_id = cache(self._by_id)
        self._named: dict[str, set[str]] = {}

    def find_all(self, rows: Sequence[Reference]) -> list[Found | NotFound]:
        """The rows of one file. A bank's ids may have been dealt anew since it was made, which any row can betray."""
        if not any(row.question or row.options for row in rows):
            return [self._once_by_id(row.id, row.source) for row in rows]
        if self._is_one_instruction(rows):
            rows = [row._replace(question=None) for row in rows]
        is_renumbered = any(self._shows_renumbering(row) for row in rows if row.id and row.question)
        return [self._find(row, is_renumbered and row.id not in self._ours) for row in rows]

    def is_our_id(self, given_id: str | None) -> bool:
        return given_id in self._ours

    def has_question(self, text: str) -> bool:
        return any(comparable(wording) in self._questions for wording in set(_wordings(text)))

    def by_text(self, question: str, options: list[str]) -> Found | None:
        for text in _wordings(question) if len(options) <= len(LETTERS) else ():
            asked = identify_choice(text, options)
            if found := self._ours.get(asked.item_id) or self._derived.get(asked.item_id):
                return self._in_order(found.item_id, options)
        return None

    def why_unknown(self, given_id: str) -> str:
        lapse = self._lapses.get(given_id)
        return f"no item has the id {given_id}" + (f" any more, as {lapse}" if lapse else "")

    def carried(self, earlier: Found) -> Found | None:
        """The same item and order, under the id that it has now; None if it is gone."""
        now = self._ours.get(earlier.item_id)
        return now and Found(now.item_id, followed_by(earlier.order, now.order))

    def as_printed(self, row: Reference, found: Found) -> Found:
        """Under the id of the bank's own row, which stays its own when a merge is undone."""
        return self._printed.get((row.id, found), found)

    @cached_property
    def _printed(self) -> dict[tuple[str | None, Found], Found]:
        printed = {}
        copies = self._corpus.columns(ItemSource, "source_id", "copy_id", "item_id", "option_order")
        for source_id, copy_id, item_id, order in copies:
            if source_id and copy_id != item_id and (alias := self._ours.get(copy_id)) and alias.item_id == item_id:
                printed[source_id, Found(item_id, order)] = Found(copy_id, order_between(order, alias.order))
        return printed

    def _is_one_instruction(self, rows: Sequence[Reference]) -> bool:
        """A column such as `instruction` may hold the same words for every item, and so no question."""
        worded = [row for row in rows if row.question]
        if len({row.question for row in worded}) != 1 or len({row.id for row in worded}) == 1:
            return False
        return not self._asking(worded[0])

    def _shows_renumbering(self, row: Reference) -> bool:
        named = self._identified(row)
        if row.id in self._ours or not isinstance(named, Found):
            return False
        asking = {found.item_id for found in self._asking(row)}
        return bool(asking) and named.item_id not in asking

    def _find(self, row: Reference, doubts_id: bool) -> Found | NotFound:
        """A row's own text is the best evidence of what was asked, so its id counts only where the text agrees."""
        named = self._identified(row)
        if not row.question:
            if doubts_id:
                return NotFound(
                    "mismatch", "the bank has been renumbered since, and the row has no question to join by"
                )
            return self._as_asked(named, row)
        if row.options and (found := self.by_text(row.question, row.options)):
            return found
        asking = [] if row.options else self._asking(row)
        item_ids = {found.item_id for found in asking}
        if isinstance(named, Found) and not doubts_id and (named.item_id in item_ids or not asking):
            if asking or row.id in self._ours or self._holds_question_of(row.question, named.item_id):
                return self._as_asked(named, row)
            return NotFound("mismatch", f"its question is not that of the item with id {row.id}")
        if len(asking) == 1:
            return asking[0]
        if asking:
            return self._several(row, asking)
        return named if row.id and isinstance(named, NotFound) else _NO_SUCH_QUESTION

    def _several(self, row: Reference, asking: list[Found]) -> NotFound:
        if not asking[0].order:
            return NotFound("ambiguous", "its question is asked in several tasks; add a `source` column")
        cause = "its question is printed with other options, or in several orders; give the row's options"
        named = self._identified(row)
        if isinstance(named, NotFound) and named.kind == "ambiguous":
            return named
        return NotFound("mismatch" if row.id else "unknown", cause)

    def _identified(self, row: Reference) -> Found | NotFound:
        return self._once_by_id(row.id, row.source)

    def _as_asked(self, named: Found | NotFound, row: Reference) -> Found | NotFound:
        """The item that the id names, in the order of the row's own options if it has any."""
        if isinstance(named, NotFound) or not row.options:
            return named
        found = self._in_order(named.item_id, row.options[: len(LETTERS)])
        return found or NotFound("unknown", f"its options are not those of the item with id {row.id}")

    def _in_order(self, item_id: str, options: list[str]) -> Found | None:
        """If these are the item's options, or were before a correction or a better reading."""
        asked = identify_choice("", options)
        for texts in (self._options[item_id], *(text.options for text in self._earlier.get(item_id, ()))):
            own = identify_choice("", texts)
            if own.options_id == asked.options_id:
                return Found(item_id, order_between(asked.arrangement, own.arrangement))
        return None

    def _asking(self, row: Reference) -> list[Found]:
        """The items that have exactly the row's question, once for each order in which they are printed."""
        for text in _wordings(row.question or ""):
            if copies := self._questions.get(comparable(text)):
                own = [
                    found for document, found in copies if row.source and document in self._documents_named(row.source)
                ]
                return sorted(set(own or (found for _, found in copies)))
        return []

    def _holds_question_of(self, text: str, item_id: str) -> bool:
        """The row may give a whole prompt, or the question without its case."""
        given = comparable(_wordings(text)[-1])
        return bool(given) and any(own in given or given in own for own in self._wordings_of[item_id])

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
            paths = sorted(row.path for row in self._documents if row.document_id in dict(rows))
            advice = "add a `source` column" if len(paths) > 1 else "give the row's question and options"
            return NotFound("ambiguous", f"the id {given_id} stands for several items in {', '.join(paths)}; {advice}")
        if not targets:
            return NotFound("unknown", self.why_unknown(given_id))
        return targets.pop() or NotFound("rejected", f"the bank's row {given_id} was rejected")

    def _documents_named(self, source: str) -> set[str]:
        if source not in self._named:
            name = source.replace("\\", "/").removeprefix("sources/")
            exact = [row for row in self._documents if name in (row.path, row.document_id)]
            loose = [
                row for row in self._documents if name in (PurePosixPath(row.path).name, PurePosixPath(row.path).stem)
            ]
            hashes = {row.sha256 for row in exact or loose}  # a duplicate file stands for the one that was read
            self._named[source] = {row.document_id for row in self._documents if row.sha256 in hashes}
        return self._named[source]

    @cached_property
    def _banks(self) -> dict[str, list[tuple[str, Found | None]]]:
        """Rejected rows count too: their id must not be taken for another bank's."""
        rows: dict[str, list[tuple[str, Found | None]]] = defaultdict(list)
        copies = self._corpus.columns(ItemSource, "source_id", "document_id", "item_id", "option_order")
        for source_id, document_id, item_id, order in copies:
            rows[source_id].append((document_id, Found(item_id, order)))
        for source_id, document_id in self._corpus.columns(Rejection, "source_id", "document_id"):
            rows[source_id].append((document_id, None))
        return rows

    @cached_property
    def _options(self) -> dict[str, list[str]]:
        return dict(self._corpus.columns(Item, "item_id", "options"))

    @cached_property
    def _earlier(self) -> dict[str, list[EarlierText]]:
        texts = defaultdict(list)
        for text in self._corpus.rows(EarlierText):
            texts[text.item_id].append(text)
        return texts

    @cached_property
    def _lapses(self) -> dict[str, str]:
        return dict(self._corpus.columns(LapsedId, "item_id", "reason"))

    @cached_property
    def _derived(self) -> dict[str, Found]:
        derived = (item for item in self._corpus.rows(Item) if item.derived_from)
        return {identify_choice(item.question, item.options).item_id: Found(item.item_id, "") for item in derived}

    @cached_property
    def _questions(self) -> dict[str, list[tuple[str, Found]]]:
        """Each copy and its document, under the item's question, the one that it prints, and those that it had."""
        current = {item_id: comparable(text) for item_id, text in self._corpus.columns(Item, "item_id", "question")}
        listed = self._corpus.columns(ItemSource, "item_id", "document_id", "option_order", "printed_question")
        copies = defaultdict(list)
        for item_id, document_id, order, printed in listed:
            earlier = [comparable(text.question) for text in self._earlier.get(item_id, ())]
            for wording in {current[item_id], comparable(printed or ""), *earlier} - {""}:
                copies[wording].append((document_id, Found(item_id, order)))
        return copies

    @cached_property
    def _wordings_of(self) -> dict[str, set[str]]:
        wordings = defaultdict(set)
        for wording, copies in self._questions.items():
            for _, found in copies:
                wordings[found.item_id].add(wording)
        return wordings


def _wordings(question: str) -> tuple[str, str]:
    """As it is, and without its number and type marks."""
    number = QUESTION_NUMBER.match(fold(question[:16]))
    return question, question_text.without_type_marks(question[number.end() if number else 0 :])


_latest: dict[Path, Lookup] = {}


def lookup(corpus: Built) -> Lookup:
    """Kept between partitions, since every recorded model needs the same one."""
    if corpus.folder not in _latest:
        _latest.clear()
        _latest[corpus.folder] = Lookup(corpus)
    return _latest[corpus.folder]
