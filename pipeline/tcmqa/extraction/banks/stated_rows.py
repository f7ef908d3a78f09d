"""What a row states, under our names for its columns."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tcmqa.core.text.columns import Columns, cell_id, cell_text
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.banks.tags import tags_of
from tcmqa.readers.markup.shown_text import Shown
from tcmqa.readers.tabular import Row
from tcmqa.readers.tabular.grids import is_unnamed

OPTION_FIELDS = ("options", "option_before_first", *LETTERS)
_ITEM_FIELDS = ("case", "question", "sub_question", *OPTION_FIELDS, "answer", "correction")
_NO_TAGS = ("id", "explanation", "picture", "accepted", "format", "entity_types", "asks_for", "hard")


@dataclass(slots=True)
class StatedRow:
    row: Row
    plan: dict[str, Any]  # the column, or columns, of each field
    fields: dict[str, Any]
    printed: dict[str, Any]  # by column, as its file shows them
    tags_of_its_group: dict[str, str] = dataclasses.field(default_factory=dict)
    path: str = ""  # of a nested question within its row, such as `questions.2.`
    group: "StatedRow | None" = None  # what it is nested in
    option_rows: list["StatedRow"] = dataclasses.field(default_factory=list)  # that hold its further options

    @property
    def tags(self) -> dict[str, str]:
        """A column that gives the subject, say, is also a tag under its own name."""
        taken = set(self.columns_of(*_ITEM_FIELDS, *_NO_TAGS))
        return self.tags_of_its_group | tags_of(self.row.as_shown, taken)

    @property
    def cells(self) -> list[Shown]:
        """Those that make up the item, where the file says how they look."""
        return self.cells_of(*_ITEM_FIELDS)

    def cells_of(self, *fields: str) -> list[Shown]:
        shown = self.row.shown or {}
        return [shown[column] for column in self.columns_of(*fields) if column in shown] if shown else []

    def columns_of(self, *fields: str) -> list[str]:
        planned = [self.plan[field] for field in fields if field in self.plan]
        return [column for given in planned for column in ([given] if isinstance(given, str) else given)]


def stated_rows(row: Row, columns: Columns, path: str = "", group: StatedRow | None = None) -> Iterator[StatedRow]:
    """One, or one for each question that is nested under a case."""
    if row.problem:
        yield StatedRow(row, {}, {}, row.values)
        return
    stated = _stated(row, columns)
    stated.path, stated.group = path, group
    own = stated.columns_of("options", "answer")
    is_an_item = all(stated.fields.get(field) for field in ("question", "answer", "options"))
    nested = [name for name, value in row.values.items() if name not in own and _holds_questions(value, columns)]
    nested = [] if is_an_item else nested
    if not nested:
        yield stated
    for name in nested:
        for position, values in enumerate(row.values[name], 1):
            inner_row = Row(row.line, values, row.page, part=row.part)
            for inner in stated_rows(inner_row, columns, f"{path}{name}.{position}.", stated):
                yield _within(stated, inner)


def _stated(row: Row, columns: Columns) -> StatedRow:
    values = row.as_shown
    stated = StatedRow(row, columns.plan(values), columns.fields(values), values)
    fields = stated.fields
    if row.shown and isinstance(stated.plan.get("id"), str):  # replies name the stored 7, not the 007 that is shown
        fields["id"] = cell_id(row.values.get(stated.plan["id"]))
    for field in ("case", "sub_question"):
        if field in fields and stated.plan[field] in stated.columns_of("question"):
            del fields[field]
    if "options" in fields and (spread := _spread_options(stated.plan["options"], values)):
        stated.plan = stated.plan | {"options": spread}
        fields["options"] = [values[column] for column in spread]
    if "option_before_first" in fields and not fields.get("options"):
        fields["options"] = [fields.get(field) for field in ("option_before_first", *LETTERS)]
    return stated


def _spread_options(column: str | list[str], values: dict[str, Any]) -> list[str]:
    """One heading may be merged across the columns of all the options."""
    if not isinstance(column, str) or column not in values:
        return []
    header = list(values)
    unnamed = list(takewhile(is_unnamed, header[header.index(column) + 1 :]))
    return [column, *unnamed] if len(unnamed) > 1 and all(values[name] for name in unnamed[:2]) else []


def _holds_questions(value: Any, columns: Columns) -> bool:
    """A list of questions, or of sections that hold such lists. An entity has a text and a label too."""
    if not isinstance(value, list) or not value or not all(isinstance(part, dict) for part in value):
        return False
    return all(_is_question(part, columns) or _has_nested(part, columns) for part in value)


def _is_question(values: dict[str, Any], columns: Columns) -> bool:
    plan = columns.plan(values)
    has_text = plan.get("question") not in (None, "text") or "sub_question" in plan
    has_options = "options" in plan or "A" in plan
    return (has_text and "answer" in plan) or (has_options and (has_text or "question" in plan))


def _has_nested(values: dict[str, Any], columns: Columns) -> bool:
    return any(_holds_questions(value, columns) for value in values.values())


def _within(group: StatedRow, inner: StatedRow) -> StatedRow:
    """The group's text is the case of its questions, and its options are theirs if they have none."""
    is_titled = group.plan.get("question") in ("title", "标题") or isinstance(group.fields.get("question"), list)
    case = group.fields.get("case") or (None if is_titled else group.fields.get("question"))
    options = group.fields.get("options")
    if isinstance(case, str) and (header := patterns.group_header(fold(case))):
        case = case[header.end() :]
        if header.groupdict().get("options"):
            case, options = None, case
    shared = {name: group.fields.get(name) for name in ("subject", "difficulty", "task", "picture")} | {"case": case}
    if "A" not in inner.fields:
        shared["options"] = options
    if "question" not in inner.fields:
        inner.fields["question"] = inner.fields.pop("sub_question", None)
    inner.fields |= {name: value for name, value in shared.items() if not cell_text(inner.fields.get(name) or None)}
    inner.tags_of_its_group = group.tags | inner.tags_of_its_group
    return inner
