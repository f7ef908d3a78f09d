"""The spans that a release stores. One that has none gives whole lines, which are never exact."""

from tcmqa.release.results import ResultRow, Results
from tcmqa_schemas.spans import ANSWER, QUESTION, PrintedSpan, read_spans


def whole_line(role: str, page: int, line: int) -> PrintedSpan:
    """It has no text, since nothing says what the line held."""
    return PrintedSpan(role, None, page, line, 0, None, 0, 0, "", is_exact=False)


def spans_of_copy(copy: ResultRow) -> list[PrintedSpan]:
    if copy.get("spans"):
        return read_spans(copy["spans"])
    spans = _lines_or_boxes(QUESTION, copy["page"], copy["line"], copy["boxes"])
    if copy["answer_document_id"]:
        spans += _lines_or_boxes(ANSWER, copy["answer_page"], copy["answer_line"], copy["answer_boxes"])
    return spans


def _lines_or_boxes(role: str, page: int, line: int, boxes: list[ResultRow] | None) -> list[PrintedSpan]:
    if not boxes:
        return [whole_line(role, page, line)]
    return [
        whole_line(role, box["page"], line)._replace(box=(box["x0"], box["y0"], box["x1"], box["y1"])) for box in boxes
    ]


def left_out_by_line(results: Results, document_id: str) -> dict[tuple[int, int], list[ResultRow]]:
    """A document's rejections, and then its leftovers."""
    found: dict[tuple[int, int], list[ResultRow]] = {}
    for table in filter(results.has_table, ("rejections", "leftovers")):
        for row in results.rows(f"FROM {table} WHERE document_id = ?", document_id):
            found.setdefault((row["page"], row["line"]), []).append(row)
    return found


def spans_of_place(there: list[ResultRow], page: int, line: int, text: str) -> list[PrintedSpan]:
    """Several things may be left out of one line, and then the text tells them apart."""
    named = [row for row in there if row["text"] == text] or [row for row in there if text in row["text"]] or there
    stored = read_spans(named[0].get("spans")) if named else []
    is_certain = len({row["text"] for row in named}) == 1
    spans = [span._replace(role=QUESTION, is_exact=span.is_exact and is_certain) for span in stored]
    return spans or [whole_line(QUESTION, page, line)]
