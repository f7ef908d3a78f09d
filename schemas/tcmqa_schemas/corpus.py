"""The published tables about the corpus and the practitioners."""

from dataclasses import field
from typing import Annotated, Any

import pyarrow as pa

from tcmqa_schemas.spans import SPANS
from tcmqa_schemas.tables import BOXES, PRIVATE, TableRow, table

ItemId = Annotated[str, "The item's id, a hash of its question and options"]
DocumentId = Annotated[str, "The source file's id, from its content"]
Page = Annotated[int, "The page on which it starts, from 1"]
LineNumber = Annotated[int, "Its first line on that page, or its row in a bank, from 1"]
SourceId = Annotated[str | None, "The id that its bank gives it"]
TaskName = Annotated[str, "The task that it counts in"]
Subject = Annotated[str | None, "The subject that its source or the config names"]
Question = Annotated[str, "The question as printed, with any shared case"]
Options = Annotated[list[str], "The options, A first; none in an open format"]
Explanation = Annotated[str | None, "The explanation that its source prints"]
Difficulty = Annotated[str | None, "The difficulty that its source prints"]
Hints = Annotated[str | None, "What the prompt needs besides the question, as JSON"]
Warnings = Annotated[list[str], "What a person should look at"]
Tags = Annotated[list[Any], "Its bank's other columns, by name", pa.map_(pa.string(), pa.string())]
Spans = Annotated[list[Any], "The characters that it was made from, by role, line and field", SPANS]
IsOcr = Annotated[bool, "Whether it was read from a picture"]


@table("documents")
class DocumentOutcome(TableRow):
    """A source file"""

    document_id: DocumentId
    path: Annotated[str, "Its path under sources/"]
    sha256: Annotated[str, "The hash of its content"]
    pages: Annotated[int | None, "How many pages it has; 0 for a bank"]
    status: Annotated[str, "ok, key, page, membership, duplicate, skipped, no items or failed"]
    reason: Annotated[str | None, "Why it has that status, or what was noticed in it"]
    license: Annotated[str | None, "Its licence, from the config"]
    credit: Annotated[str | None, "Whom to credit, from the config"]
    redistribute: Annotated[bool, "Whether its text may be exported"]


@table("leftovers")
class Leftover(TableRow):
    """A line of a document that is part of no item"""

    document_id: DocumentId
    page: Page
    line: LineNumber
    reason: Annotated[str, "What it was taken for, or unclaimed"]
    text: Annotated[str, "The line"]
    spans: Spans = field(default_factory=list)
    stretch_id: Annotated[str | None, "The same for unclaimed lines that stand together; a repair names it"] = None


@table("rejections")
class Rejection(TableRow):
    """A record that was left out, with its place and reason"""

    document_id: DocumentId
    page: Page
    line: LineNumber
    reason: Annotated[str, "Why it was left out"]
    text: Annotated[str, "What was read of it"]
    stage: Annotated[str, "extraction, schema, examples or recognition"]
    source_id: SourceId = None
    remedy: Annotated[str | None, "A setting of its source that would recover it"] = None
    spans: Spans = field(default_factory=list)
    rejection_id: Annotated[str | None, "Its id, from its file's path and its text; a repair names it"] = None
    answer: Annotated[str | None, "The answer that was read for it"] = None
    format: Annotated[str | None, "Its format, if its source names one"] = None
    key_document_id: Annotated[str | None, "The file in which its answer was sought, where `spans` lack that"] = None
    key_spans: Spans = field(default_factory=list)


@table("items")
class Item(TableRow):
    """A distinct item"""

    item_id: ItemId
    task: Annotated[str, "The task of its first copy"]
    format: Annotated[str, "single_choice, multi_choice or an open format"]
    question: Question
    options: Options
    answer: Annotated[str, "The key: letters such as AC, or an open format's gold"]
    explanation: Explanation
    difficulty: Difficulty
    status: Annotated[str, "kept, held, flagged, conflict or excluded"]
    scored: Annotated[bool | None, "Whether it counts; null before scored_set"]
    subject: Subject
    hints: Hints
    warnings: Warnings
    ocr: IsOcr
    hard: Annotated[bool, "Whether it is in a hard subset"]
    derived_from: Annotated[str | None, "For a recognition item, the item that it was built from"] = None
    chance: Annotated[float | None, "The accuracy of guessing; null before scored_set"] = None
    doubts: Annotated[list[str], "Why it is held; empty once a decision releases it"] = field(default_factory=list)
    tags: Tags = field(default_factory=list)
    cluster: Annotated[str | None, "The same for items of one shared case or option list; else null"] = None
    also_right: Annotated[str, "Other letters, any one of which is as right as the key; mostly empty"] = ""
    repaired: Annotated[bool, "Whether a maintainer made it from a rejection or from leftover text"] = False


@table("item_sources")
class ItemSource(TableRow):
    """One printed copy of an item"""

    item_id: ItemId
    document_id: DocumentId
    source_id: SourceId
    page: Page
    line: LineNumber
    number: Annotated[int | None, "The number printed before it"]
    boxes: Annotated[list[Any], "Where it stands, in points from the page's top left", BOXES]
    answer_document_id: Annotated[str | None, "The file that prints its answer"]
    answer_page: Annotated[int | None, "The page of its answer"]
    answer_line: Annotated[int | None, "The line of its answer"]
    answer_boxes: Annotated[list[Any], "Where its answer stands", BOXES]
    spans: Spans
    extractor: Annotated[str, "What read it"]
    ocr: IsOcr
    task: TaskName
    subject: Subject
    option_order: Annotated[str, "The item's letter for each printed position"]
    printed_answer: Annotated[str, "The key that this copy prints, in the item's letters"]
    printed_question: Annotated[str | None, "Its own wording, where that is not the item's"]
    merged: Annotated[str | None, "exact, near or decided; null for the copy that the item is worded by"]
    doubts: Annotated[list[str], "Why this copy may not be what its author meant"]
    remedy: Annotated[str | None, "A setting of its source that would settle those doubts"]
    tags: Tags
    copy_id: Annotated[str, "The id of its text as printed", PRIVATE]
    arrangement: Annotated[str, "Each printed option's letter in sorted order", PRIVATE]
    repaired_from: Annotated[str | None, "The id of the rejection or leftover that a maintainer made it from"] = None


@table("examples")
class Example(TableRow):
    """A solved question that `shots` may show before an item. It is never scored"""

    example_id: Annotated[str, "Its id, made like an item's"]
    task: Annotated[str, "The task whose items get it first"]
    subject: Subject
    format: Annotated[str, "single_choice or multi_choice"]
    question: Question
    options: Options
    answer: Annotated[str, "The key, as letters"]
    explanation: Explanation
    document_id: DocumentId
    page: Page
    line: LineNumber
    answer_document_id: Annotated[str | None, "The file that prints its answer"]


@table("aliases")
class Alias(TableRow):
    """An id that is valid for an item: its own, a near copy's, or one from before a correction or a better reading"""

    alias_id: Annotated[str, "The id"]
    item_id: ItemId
    option_order: Annotated[str, "The item's letter for each letter under that id"]
    merged: Annotated[str | None, "near or decided, if it would else be an item of its own"] = None


@table("lapsed_ids")
class LapsedId(TableRow):
    """An earlier id that was not carried to what is now read in its place"""

    item_id: Annotated[str, "The id"]
    document_id: DocumentId
    page: Annotated[int, "The page on which it started"]
    line: Annotated[int, "The line on which it started"]
    reason: Annotated[str, "Why it was not carried"]


@table("responses")
class Response(TableRow):
    """A practitioner's response to an item, under a pseudonym"""

    item_id: ItemId
    practitioner: Annotated[str, "The pseudonym"]
    answer: Annotated[str | None, "In the item's letters, or the text as written; null for a flag alone"]
    correct: Annotated[bool | None, "Whether it equals the key; null for text, and before scored_set"]
    domains: Annotated[list[str], "The domains that they put the item in"]
    difficulty: Annotated[int | None, "Their rating, from 1 to 5"]
    seconds: Annotated[float | None, "The time that they took"]
    flagged: Annotated[bool, "Whether they reported the item"]
    origin: Annotated[str, "The study or response file"]
    line: Annotated[int, "Its row there"]
    reason: Annotated[str | None, "Why they reported it, in words that may name people", PRIVATE]


@table("decisions")
class AppliedDecision(TableRow):
    """A decision of the maintainer"""

    item_id: ItemId
    position: Annotated[int, "Its place among the decisions; the last on an item holds"]
    action: Annotated[str, "exclude, keep, correct, repair, merge or separate"]
    answer: Annotated[str | None, "The corrected key"]
    corrects_text: Annotated[bool, "Whether it corrects the question or an option"]
    reason: Annotated[str, "The reason given"]
    also_right: Annotated[str, "Letters that are as right as the corrected key"] = ""
    defect: Annotated[str | None, "The kind of defect that it names"] = None
    other_id: Annotated[str | None, "The id that it was merged with, kept apart from, or repaired from"] = None


@table("checks")
class CheckedItem(TableRow):
    """A randomly drawn item, checked against its page"""

    item_id: ItemId
    verdict: Annotated[str, "pending, ok or wrong"]
    note: Annotated[str | None, "What the checker wrote"]


@table("problems")
class Problem(TableRow):
    """A recorded reply, response or decision that could not be used, or not wholly"""

    model: Annotated[str | None, "For a reply, its model"]
    origin: Annotated[str, "The file or study"]
    line: Annotated[int | None, "Its row there"]
    kind: Annotated[str, "The kind of problem"]
    reason: Annotated[str, "What is wrong"]


@table("tasks")
class ScoredTask(TableRow):
    """A task that has scored items, and its primary measure"""

    task: Annotated[str, "Its name"]
    format: Annotated[str, "Its items' format, or choice where single and multi mix"]
    measure: Annotated[str, "The measure that ranks models on it"]
    is_choice: Annotated[bool, "Whether its items have options"]


@table("slices")
class SliceMember(TableRow):
    """A scored item's membership of a slice"""

    task: TaskName
    slice: Annotated[str, "The slice, such as all or single"]
    item_id: ItemId


@table("hard_subsets")
class HardSubset(TableRow):
    """Where a task's hard subset comes from"""

    task: Annotated[str, "The task"]
    origin: Annotated[str, "source, or models"]
    size: Annotated[int, "How many of its items are scored"]
    models: Annotated[list[str] | None, "The models that it was chosen by"] = None
    spread: Annotated[str | None, "variance or std"] = None
    right_or_wrong: Annotated[bool | None, "Whether those models' scores were all 0 or 1"] = None
