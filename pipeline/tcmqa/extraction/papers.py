"""From what the extractors propose for a paper and its key files, to records."""

import itertools
from dataclasses import dataclass, field, replace

from tcmqa.core.config import SourceSpec
from tcmqa.core.text.normal_forms import join_wrapped
from tcmqa.extraction import own_answers, question_text
from tcmqa.extraction.draft import Draft, draft_of
from tcmqa.extraction.item_spans import answer_spans, text_spans
from tcmqa.extraction.key_join import join_keys
from tcmqa.extraction.line_places import placed, placed_line
from tcmqa.extraction.marked_answers import take_marked_answers
from tcmqa.extraction.proposal import EXPLANATION, KeyEntry, Reading, Stray
from tcmqa.extraction.record import UNCLAIMED, PlacedBox, Record
from tcmqa.extraction.spans import Paper, Span
from tcmqa.extraction.table_parts import row_drafts
from tcmqa.extraction.verifier.disputes import doubt_disputed_keys
from tcmqa.extraction.verifier.places import check_places
from tcmqa_schemas.corpus import Leftover
from tcmqa_schemas.spans import QUESTION


@dataclass
class Extracted:
    records: list[Record]  # one for each proposal, in their order; then any others
    leftovers: list[Leftover] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the run's summary should point out
    unclaimed: list[Span] = field(default_factory=list)


@dataclass
class KeyFile:
    paper: Paper
    entries: list[KeyEntry]


def paper_records(paper: Paper, reading: Reading, key_files: list[KeyFile], spec: SourceSpec) -> Extracted:
    drafts = _drafts(paper, reading)
    for number, key_file in enumerate(key_files, 1):
        for entry in key_file.entries:
            entry.answer.file = number
    rows = row_drafts(paper, reading.rows)
    in_order = sorted([*drafts, *rows], key=lambda draft: draft.proposal.start)
    unused = join_keys(in_order, reading.keys, [key_file.entries for key_file in key_files])
    take_marked_answers(paper, drafts, spec.marked_answers)
    own_answers.take_concluded_answers(paper, drafts)
    for file in (KeyFile(paper, reading.keys), *key_files):
        doubt_disputed_keys(in_order, file.paper, file.entries)
    unclaimed = check_places(paper, drafts, reading.aside)
    files = [paper, *(key_file.paper for key_file in key_files)]
    records = [_record(draft, files) for draft in drafts]
    records += [_with_key(record, draft, files) for draft, record in rows.items()]
    records += _strays(paper, reading.strays, unclaimed)
    notes = [*_gaps(drafts), *_much_left_over(paper, unclaimed), *_key_notes(key_files, unused)]
    return Extracted(records, _leftovers(paper, reading, unclaimed), notes, unclaimed)


def _drafts(paper: Paper, reading: Reading) -> list[Draft]:
    drafts = [draft_of(paper, proposal) for proposal in reading.proposals]
    for draft in drafts:
        draft.stem = question_text.without_type_marks(draft.stem)
    question_text.strip_points(drafts)
    own_answers.take_own_answers(paper, drafts)
    question_text.unpack_group_headers(drafts)
    question_text.carry_cases(drafts)
    for draft in drafts:
        draft.options = question_text.without_debris(draft.options)
    return drafts


def _record(draft: Draft, files: list[Paper]) -> Record:
    paper, proposal = files[0], draft.proposal
    start = paper.lines[proposal.start]
    question = f"{draft.case}\n{draft.stem}" if draft.case and draft.stem else draft.stem
    record = Record(paper.document_id, start.page, start.number, proposal.extractor, question, draft.options)
    record.explanation = join_wrapped(draft.explanation) or None
    if proposal.difficulty:
        record.difficulty = paper.text([proposal.difficulty]).rstrip("。;；") or None
    record.number = draft.number
    record.ocr = any(paper.lines[line].ocr for line in draft.lines)
    record.boxes = _boxes(paper, draft.lines)
    record.warnings = list(proposal.warnings)
    record.problem, record.doubts, record.remedy = draft.problem, list(draft.doubts), draft.remedy
    record.spans = text_spans(paper, draft)
    _set_answer(record, draft, files)
    return record


def _with_key(row: Record, draft: Draft, files: list[Paper]) -> Record:
    record = replace(row, doubts=row.doubts + draft.doubts)
    record.explanation = record.explanation or join_wrapped(draft.explanation) or None
    if (answer := draft.answer) and (answer.file or answer.lines != draft.lines):
        record.remedy = None
        _set_answer(record, draft, files)
        if answer.doubt and answer.letters:
            record.doubts.append(answer.doubt)
        elif answer.doubt:
            record.problem = record.problem or answer.doubt
    return record


def _set_answer(record: Record, draft: Draft, files: list[Paper]) -> None:
    if answer := draft.answer:
        source = files[answer.file]
        printed = source.lines[answer.lines[-1]]
        record.answer = answer.letters
        record.answer_document_id = source.document_id
        record.answer_page, record.answer_line = printed.page, printed.number
        record.place_answer(answer_spans(source, answer, draft))
        record.ocr |= printed.ocr
        record.doubts += filter(None, [printed.doubt])


def _boxes(paper: Paper, indices: list[int]) -> list[PlacedBox]:
    lines = [paper.lines[index] for index in sorted(set(indices))]
    return [(line.page, *line.box) for line in lines if line.box]


def _strays(paper: Paper, strays: list[Stray], unclaimed: list[Span]) -> list[Record]:
    """A model's failure is a rejection where it has left text unread."""
    unread = {span.line for span in unclaimed}
    records = []
    for stray in strays:
        if lines := [line for line in stray.lines if line in unread]:
            unread.difference_update(lines)
            first, text = paper.lines[lines[0]], "\n".join(paper.texts[line] for line in lines)
            records.append(Record(paper.document_id, first.page, first.number, "llm", text, problem=stray.reason))
            records[-1].spans = [span for line in lines for span in placed_line(paper.lines[line], QUESTION)]
    return records


def _leftovers(paper: Paper, reading: Reading, unclaimed: list[Span]) -> list[Leftover]:
    in_items = {span.line for proposal in reading.proposals for span in (*proposal.case, *proposal.question)}
    aside = {at: role for at, role in reading.aside.items() if role != EXPLANATION and at not in in_items}
    whole = [(line, line.furniture) for line in paper.all_lines if line.furniture]
    whole += [(paper.lines[at], role) for at, role in aside.items()]
    # A watermark's box may lie across the whole page.
    left = [(line, why, line.text, placed_line(line, QUESTION, is_exact=why != "watermark")) for line, why in whole]
    for span in unclaimed:
        line = paper.lines[span.line]
        left.append((line, UNCLAIMED, paper.text([span]), placed(line, span.start, span.end, QUESTION)))
    rows = [Leftover(paper.document_id, line.page, line.number, why, text, spans) for line, why, text, spans in left]
    return sorted(rows, key=lambda row: (row.page, row.line))


def _gaps(drafts: list[Draft]) -> list[str]:
    numbers = [draft.number for draft in drafts if draft.number is not None]
    gaps = [(before + 1, after - 1) for before, after in itertools.pairwise(numbers) if after > before + 1]
    listed = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in gaps[:8])
    return [f"its numbering skips {listed}{' and more' if len(gaps) > 8 else ''}"] if gaps else []


def _much_left_over(paper: Paper, unclaimed: list[Span]) -> list[str]:
    share = sum(span.end - span.start for span in unclaimed) / max(sum(map(len, paper.texts)), 1)
    return [f"{share:.0%} of its text belongs to no item"] if share > 0.1 and len(unclaimed) > 3 else []


def _key_notes(key_files: list[KeyFile], unused: list[KeyEntry]) -> list[str]:
    notes = [
        f"no answers were found in its key file number {at}" for at, key in enumerate(key_files, 1) if not key.entries
    ]
    if unused:
        notes.append(f"{len(unused)} answers in its key fit no question (the first is number {unused[0].number})")
    return notes
