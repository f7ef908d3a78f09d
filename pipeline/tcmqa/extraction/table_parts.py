"""Bring what the reader of tables has found together with the rest of the paper."""

from tcmqa.core.text.letters import parse_letters
from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.draft import Draft
from tcmqa.extraction.proposal import Answer, KeyEntry, Proposal
from tcmqa.extraction.record import Record
from tcmqa.extraction.spans import Paper, Span
from tcmqa.extraction.tables import KeyCell


def key_entries(cells: list[KeyCell]) -> list[KeyEntry]:
    """Several letters beside an empty cell may be the answers of two cells that were merged."""
    entries = [_key_entry(cell) for cell in cells]
    for entry, cell, beside in zip(entries, cells, cells[1:], strict=False):
        is_beside_empty = beside.line == cell.line and (not beside.printed or beside.number == cell.number + 2)
        if is_beside_empty and len(parse_letters(cell.printed) or "") > 1:
            entry.answer = entry.answer.refused("its key seems to run into other questions' answers")
    return entries


def _key_entry(cell: KeyCell) -> KeyEntry:
    entry = KeyEntry(cell.number, Answer.unread(fold(cell.printed), [cell.line], cell.spans))
    entry.is_correction, entry.explanation = cell.is_correction, [cell.explanation] if cell.explanation else []
    kind = patterns.SECTION_KIND.search(fold(cell.section))
    entry.section_kind = kind.lastgroup if kind else None
    return entry


def row_drafts(paper: Paper, records: list[Record]) -> dict[Draft, Record]:
    """The rows of item tables, as far as a key needs to know them."""
    indices = {(line.page, line.number): at for at, line in enumerate(paper.lines)}
    drafts = {}
    for record in records:
        line = indices[record.page, record.line]
        proposal = Proposal(Span(line, 0, 0), [], record.number)
        draft = Draft(proposal, record.number, "", record.question, record.options, [], [], [line], [])
        draft.answer = Answer(record.answer, [line]) if record.answer else None
        drafts[draft] = record
    return drafts
