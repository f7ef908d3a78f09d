"""All about each item but its pages, a few items to a file."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import pairwise

from tcmqa.core.text.letters import LETTERS
from tcmqa.release.answer_breakdown import in_words
from tcmqa.release.copy_differences import Difference, differences, key_as_printed
from tcmqa.release.results import PREDICTIONS, ResultRow
from tcmqa.web.site.contents import Contents, by_item, is_disputed
from tcmqa.web.site.data_files import Makers, Said, said
from tcmqa.web.site.places import Places
from tcmqa.web.site.reply_details import Attempt, ReplyDetails

_MOST_ITEMS, _MOST_BYTES, _BYTES_A_REPLY = 32, 1_000_000, 200
_SIZES = f"""
    SELECT item_id, sum({_BYTES_A_REPLY} + strlen(output) + coalesce(strlen(reasoning), 0))::BIGINT AS size
    FROM {PREDICTIONS} GROUP BY item_id
"""
# The columns of other tables that are shown as they are. None holds a person's name, and only a
# practitioner's text answer may hold a source's text.
_FACTS = {
    "responses": "practitioner, answer, correct, domains, difficulty, seconds, flagged",
    "response_scores": "practitioner, reading, score",
    "suspects": "rank, answer, voices, agreeing, is_top",
    "item_quality": "models, difficulty, discrimination, unchosen",
    "overlaps": "model, path, line",
}
_MOST_OVERLAPS = 20


@dataclass(frozen=True)
class ShownCopy:
    place: int
    document: int
    page: int
    line: int
    source_id: str | None
    extractor: str
    merged: str | None
    order: str | None  # the item's letter for each printed position, unless they are the same
    key: str | None  # in the item's letters
    key_as_printed: str | None
    differences: list[Difference]
    doubts: list[Said]


@dataclass(frozen=True)
class ShownDecision:
    action: str
    answer: str | None
    corrects_text: bool
    reason: Said | None
    defect: str | None
    other_id: str | None


@dataclass(frozen=True)
class ShownPrompt:
    protocol: str
    text: str | None
    examples: list[ResultRow]  # where each is printed


@dataclass(frozen=True)
class ShownItem:
    item_id: str
    task: str
    format: str
    status: str
    is_withheld: bool
    is_by_ocr: bool
    is_repaired: bool
    is_disputed: bool
    question: str | None
    options: list[str]
    key: str | None
    also_right: str | None
    explanation: str | None
    tags: list[tuple[str, str]]
    derived_from: str | None
    doubts: list[Said]
    warnings: list[Said]
    copies: list[ShownCopy]
    decisions: list[ShownDecision]
    prompts: list[ShownPrompt]
    attempts: list[Attempt]
    facts: dict[str, list[ResultRow]] = field(default_factory=dict)


class ItemDetails:
    def __init__(self, contents: Contents, places: Places, files_at_once: int) -> None:
        """Each query scans all replies, so a whole site is made from few large ones."""
        self._contents, self._places, self._files_at_once = contents, places, files_at_once
        self._replies, self._batch = ReplyDetails(contents), lru_cache(1)(self._read_batch)

    @cached_property
    def starts(self) -> list[int]:
        """The position of each file's first item."""
        sizes = {row["item_id"]: row["size"] for row in self._contents.results.rows(_SIZES)}
        starts: list[int] = []
        filled = 0
        for item_id, at in self._contents.position.items():
            filled += sizes.get(item_id, 0)
            if not starts or at - starts[-1] == _MOST_ITEMS or filled > _MOST_BYTES:
                starts.append(at)
                filled = sizes.get(item_id, 0)
        return starts

    @property
    def makers(self) -> Makers:
        return {f"items/{at}": partial(self._file, at) for at in range(len(self.starts))}

    def _file(self, number: int) -> list[ShownItem]:
        batch, within = divmod(number, self._files_at_once)
        return self._batch(batch)[within]

    def _read_batch(self, batch: int) -> list[list[ShownItem]]:
        first = batch * self._files_at_once
        edges = [*self.starts, len(self._contents.items)][first : first + self._files_at_once + 1]
        shown = self.of(self._contents.items[edges[0] : edges[-1]])
        return [shown[start - edges[0] : end - edges[0]] for start, end in pairwise(edges)]

    def of(self, items: list[ResultRow], with_replies: bool = True) -> list[ShownItem]:
        ids = [item["item_id"] for item in items]
        attempts = self._replies.of(dict(zip(ids, items, strict=True))) if with_replies else {}
        copies = by_item(self._contents.copies_of(ids))
        decisions = self._rows("decisions", "position, * EXCLUDE (item_id, position)", ids)
        prompts = self._rows("prompts", "* EXCLUDE (item_id)", ids) if with_replies else {}
        facts = {table: self._rows(table, columns, ids) for table, columns in _FACTS.items()}
        shown = []
        for item_id, item in zip(ids, items, strict=True):
            own = {table: rows[item_id] for table, rows in facts.items() if item_id in rows}
            if "responses" in own and not item["options"]:
                own["responses"] = self._text_responses(item, own["responses"], own.pop("response_scores", []))
            if "overlaps" in own:
                own["overlaps"] = own["overlaps"][:_MOST_OVERLAPS]
            asked = [self._prompt(row) for row in prompts.get(item_id, ()) if not row["rotation"]]
            shown.append(
                self._item(item, copies[item_id], decisions.get(item_id, []), asked, attempts.get(item_id, []), own)
            )
        return shown

    def _text_responses(self, item: ResultRow, responses: list[ResultRow], scores: list[ResultRow]) -> list[ResultRow]:
        is_open = item["item_id"] not in self._contents.withheld.items
        shown = {row["practitioner"]: row | {"answer": row["answer"] if is_open else None} for row in responses}
        for scored in scores:
            reading = in_words(item["format"], scored["reading"]) if is_open and scored["reading"] else None
            shown[scored["practitioner"]] |= {"reading": reading, "score": scored["score"]}
        return list(shown.values())

    def _rows(self, table: str, columns: str, ids: list[str]) -> dict[str, list[ResultRow]]:
        results = self._contents.results
        query = f'SELECT item_id, {columns} FROM "{table}" WHERE item_id IN (SELECT unnest(?::TEXT[])) ORDER BY ALL'
        return by_item(results.rows(query, ids)) if results.has_table(table) else {}

    def _item(
        self,
        item: ResultRow,
        copies: list[ResultRow],
        decisions: list[ResultRow],
        prompts: list[ShownPrompt],
        attempts: list[Attempt],
        facts: dict[str, list[ResultRow]],
    ) -> ShownItem:
        item_id, withheld = item["item_id"], self._contents.withheld
        is_open, may_quote = item_id not in withheld.items, not withheld.hides_remarks(item_id)
        is_corrected = any(decision["corrects_text"] or decision["action"] == "repair" for decision in decisions)
        return ShownItem(
            item_id=item_id,
            task=item["task"],
            format=item["format"],
            status=item["status"],
            is_withheld=not is_open,
            is_by_ocr=item["ocr"],
            is_repaired=item["repaired"],
            is_disputed=is_disputed(item),
            also_right=item["also_right"] or None,
            question=item["question"] if is_open else None,
            options=item["options"] if is_open else [],
            key=self._key(item, item["answer"]),
            explanation=item["explanation"] if may_quote else None,
            tags=item.get("tags") or [] if is_open else [],
            derived_from=item["derived_from"],
            doubts=self._contents.remarks(item_id, item["doubts"]),
            warnings=self._contents.remarks(item_id, item["warnings"]),
            copies=[self._copy(item, copy, is_corrected) for copy in copies],
            decisions=[self._decision(item, row, may_quote) for row in decisions],
            prompts=prompts,
            attempts=attempts,
            facts=facts,
        )

    def _decision(self, item: ResultRow, row: ResultRow, may_quote: bool) -> ShownDecision:
        answer = (
            "/".join([row["answer"], *row["also_right"]]) if row.get("also_right") else self._key(item, row["answer"])
        )
        reason = said(row["reason"]) if may_quote else None
        return ShownDecision(
            row["action"], answer, row["corrects_text"], reason, row.get("defect"), row.get("other_id")
        )

    def _key(self, item: ResultRow, stored: str | None) -> str | None:
        """Letters give no text away."""
        if item["options"] or stored is None:
            return stored
        return None if item["item_id"] in self._contents.withheld.items else in_words(item["format"], stored)

    def _copy(self, item: ResultRow, copy: ResultRow, is_corrected: bool) -> ShownCopy:
        is_open, is_reordered = (
            item["item_id"] not in self._contents.withheld.items,
            not LETTERS.startswith(copy["option_order"]),
        )
        return ShownCopy(
            place=self._places.number_of(copy),
            document=self._contents.document_number[copy["document_id"]],
            page=copy["page"],
            line=copy["line"],
            source_id=copy["source_id"],
            extractor=copy["extractor"],
            merged=copy["merged"],
            order=copy["option_order"] if is_reordered else None,
            key=self._key(item, copy["printed_answer"]),
            key_as_printed=key_as_printed(copy) if is_reordered else None,
            differences=differences(copy, item, is_corrected) if is_open else [],
            doubts=self._contents.remarks(item["item_id"], copy["doubts"]),
        )

    @cached_property
    def _examples(self) -> dict[str, ResultRow]:
        query = "SELECT example_id, path, page, line FROM examples JOIN documents USING (document_id)"
        return {row.pop("example_id"): row for row in self._contents.results.rows(query)}

    def _prompt(self, row: ResultRow) -> ShownPrompt:
        is_open = not self._contents.withheld.hides_reply(row["protocol"], row["item_id"])
        examples = [self._examples[example_id] for example_id in row.get("examples") or ()]
        return ShownPrompt(row["protocol"], row["prompt"] if is_open else None, examples)
