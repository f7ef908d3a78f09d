"""For every kind of source, the marks hold the item's text and exactly its printed answer."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import docx
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pymupdf
import pytest
from docx.enum.text import WD_COLOR_INDEX

from marked_parts import marked, squeezed
from model_readers import model_of, perfect
from pdf_pages import grid, picture_of, put, width, write_pdf
from support import ORGANS, configure, publish, records_of, write_jsonl
from tcmqa.release.results import Results
from tcmqa.release.sheets import Sheets
from tcmqa.web.export import export_release
from tcmqa.web.report.report_pages import write_report
from unfamiliar_papers import CONVENTIONS, exam_in

QUESTIONS = ["五脏之中开窍于目的是", "五脏之中主藏血的是", "五脏之中主运化的是"]
ANSWERS = "BBC"  # two alike, so that a neighbour's letter cannot pass for an item's own
OPTIONS = [f"{letter}.{organ}" for letter, organ in zip("ABCDE", ORGANS, strict=True)]
IN_A_LINE = "  ".join(OPTIONS)
CASE = "患者，男，45岁。胁肋胀痛，每因情志而增减，脉弦。"
ROWS = [{"question": q, "options": ORGANS, "answer": a} for q, a in zip(QUESTIONS, ANSWERS, strict=True)]
CELLS = [["题干", *"ABCDE", "答案"], *([row["question"], *ORGANS, row["answer"]] for row in ROWS)]
KEY_CELLS = [["题号", "答案"], *([str(number), answer] for number, answer in enumerate(ANSWERS, 1))]
KEY_ROWS = [list(row) for row in zip(*KEY_CELLS, strict=True)]


def paper(after_question="", after_options=()):
    lines = []
    for number, (question, answer) in enumerate(zip(QUESTIONS, ANSWERS, strict=True), 1):
        lines += [f"{number}.{question}{after_question.format(answer)}", IN_A_LINE]
        lines += [line.format(answer) for line in after_options]
    return lines


INLINE, UNANSWERED = paper(after_options=["答案：{}"]), paper()
SHARED = [
    *["（1～2题共用题干）", CASE, "1.其病位在", IN_A_LINE, "答案：B", "2.最易累及的是", IN_A_LINE, "答案：C"],
    *["（3～4题共用备选答案）", *OPTIONS, "3.主水的是", "答案：E", "4.主气的是", "答案：D"],
]
PHOTOGRAPHED = ["1.五脏之中主藏血的是哪一个", "A.心脏", "B.肝脏", "C.脾脏", "D.肺脏", "E.肾脏", "【答案】B"]


def page_of(lines, left=60, top=120, spacing=20):
    return lambda page: [put(page, left, top + spacing * at, line) for at, line in enumerate(lines)]


def write_text(file, lines):
    file.write_text("\n".join(lines), "utf-8")


def write_csv(file, rows):
    write_text(file, map(",".join, rows))


def write_workbook(file, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file)


def write_pdfs(sources):
    def two_columns(page):
        lines = [part for line in INLINE for part in line.split("  ")]
        page_of(lines[:11])(page)
        page_of(lines[11:], left=320)(page)

    def key_table(page):
        put(page, 60, 280, "参考答案")
        grid(page, KEY_ROWS, [60, 100, 130, 160, 190], top=300)

    wrapped = [part for line in paper("\n（ {} ）") for part in line.split("\n")]
    write_pdf(sources / "inline.pdf", page_of(INLINE))
    write_pdf(sources / "bracket.pdf", page_of(wrapped))
    write_pdf(sources / "range.pdf", page_of([*UNANSWERED, "参考答案", f"1-3 {ANSWERS}"]))
    write_pdf(sources / "table.pdf", lambda page: [page_of(UNANSWERED)(page), key_table(page)])
    write_pdf(sources / "columns.pdf", two_columns)
    write_pdf(sources / "broken.pdf", page_of(INLINE[:4], top=680), page_of(INLINE[4:]))
    write_pdf(sources / "shared.pdf", page_of(SHARED))
    write_pdf(sources / "separate.pdf", page_of(["第一卷", *UNANSWERED]))
    write_pdf(sources / "separate_key.pdf", page_of(["1.B  2.B  3.C"]))
    write_pdf(sources / "rows.pdf", lambda page: grid(page, CELLS, [40, 200, 240, 280, 320, 360, 400, 440]))
    with pymupdf.open(sources / "inline.pdf") as document:
        document[0].set_rotation(90)
        document.save(sources / "turned.pdf")


def write_pictures(sources):
    picture = picture_of(page_of(PHOTOGRAPHED, left=10, top=20), (220, 160))
    picture.save(sources / "photo.png")
    with pymupdf.open() as document:
        page = document.new_page(width=220, height=160)
        page.insert_image(page.rect, pixmap=picture)
        document.save(sources / "scan.pdf")


def write_documents(sources):
    write_text(sources / "inline.txt", INLINE)
    write_text(sources / "bracket.txt", paper("（ {} ）"))
    write_text(sources / "range.txt", [*UNANSWERED, "参考答案", f"1-3 {ANSWERS}"])
    write_text(sources / "shared.txt", SHARED)
    write_text(sources / "paper.md", ["# 练习", *paper(after_options=["**答案：{}**", ""])])
    write_text(sources / "paper.html", ["<p>" + "<br>".join(INLINE) + "</p>"])
    write_text(sources / "rows.md", ["|" + "|".join(row) + "|" for row in [CELLS[0], ["---"] * 7, *CELLS[1:]]])
    write_text(sources / "by_csv.txt", ["第二卷", *UNANSWERED])
    write_csv(sources / "by_csv_key.csv", KEY_ROWS)
    write_text(sources / "by_sheet.txt", ["第三卷", *UNANSWERED])
    write_workbook(sources / "by_sheet_key.xlsx", KEY_CELLS)
    plain, highlighted = docx.Document(), docx.Document()
    for line in INLINE:
        plain.add_paragraph(line)
    for number, row in enumerate(ROWS, 1):
        highlighted.add_paragraph(f"{number}.{row['question']}")
        for option in OPTIONS:
            run = highlighted.add_paragraph().add_run(option)
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW if option[0] == row["answer"] else None
    plain.save(sources / "paper.docx")
    highlighted.save(sources / "highlighted.docx")


def write_banks(sources):
    write_csv(sources / "bank.csv", CELLS)
    write_workbook(sources / "bank.xlsx", CELLS)
    write_jsonl(sources / "bank.jsonl", [row | {"options": OPTIONS} for row in ROWS])
    write_text(sources / "one_line.json", [json.dumps(ROWS)])
    lettered = [row | {"options": dict(zip("ABCDE", ORGANS, strict=True))} for row in ROWS]
    write_text(sources / "indented.json", [json.dumps(lettered, indent=1)])
    pq.write_table(pa.Table.from_pylist(ROWS), sources / "bank.parquet")
    in_one_cell = [{"question": "\n".join([f"{row['question']}（{row['answer']}）", *OPTIONS])} for row in ROWS]
    write_jsonl(sources / "one_cell.jsonl", in_one_cell)
    write_jsonl(sources / "nested.jsonl", [{"case": CASE, "questions": rows} for rows in (ROWS[:2], ROWS[2:])])
    marked_up = ["此舌象<img src='a.png'>属于", "白细胞为10<sup>9</sup>时病在"]
    write_jsonl(sources / "markup.jsonl", [ROWS[0] | {"question": question} for question in marked_up])
    cloze = {"format": "cloze", "question": "肝开窍于____", "answer": "目", "note": "常考"}
    labels = {"format": "open_label", "question": CASE, "answer": ["肝郁", "气滞"]}
    write_jsonl(sources / "open.jsonl", [cloze, labels])


def write_faults(sources):
    lines = ["1.只有三个选项的是", "A.心  B.肝  C.脾", "答案：B", "2.主纳气的是", IN_A_LINE, "答案：E"]
    write_text(sources / "faulty.txt", lines)
    write_pdf(sources / "faulty.pdf", page_of(lines))
    write_text(sources / "faulty.json", [json.dumps([ROWS[0], ROWS[1] | {"options": ORGANS[:3]}])])
    secret = {"question": "机密题干", "options": [f"机密{organ}" for organ in ORGANS], "answer": "机密肝"}
    write_jsonl(sources / "closed.jsonl", [secret, secret | {"options": ["机密甲", "机密乙"]}])
    write_text(sources / "closed.txt", ["机密试卷", "1.机密问题", IN_A_LINE, "答案：B"])


class Release(NamedTuple):
    results: Results
    sheets: Sheets

    def of(self, path):
        """The sheets of each of its copies. Rows of one line are in the order of their questions."""
        query = """
            SELECT item_sources.* FROM item_sources JOIN documents USING (document_id) JOIN items USING (item_id)
            WHERE path = ? ORDER BY page, line, list_position(?, right(question, 9)), length(question) DESC
        """
        copies = self.results.rows(query, path, [question[-9:] for question in QUESTIONS])
        return [self.sheets.of_copy(copy) for copy in copies]

    def marked(self, path):
        assert all(sheet.is_exact for sheets in self.of(path) for sheet in sheets)
        return [marked(self.results, sheets) for sheets in self.of(path)]

    def left_out(self, table, path):
        query = f"SELECT {table}.* FROM {table} JOIN documents USING (document_id) WHERE path = ?"
        [row] = self.results.rows(query, path)
        return self.sheets.of_place(row["document_id"], row["page"], row["line"], row["text"])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    root = tmp_path_factory.mktemp("marks")
    (root / "sources").mkdir()
    for write in (write_pdfs, write_pictures, write_documents, write_banks, write_faults):
        write(root / "sources")
    configure(root, '[sources."highlighted.docx"]\nmarked_answers = true\n[sources."closed.*"]\nredistribute = false\n')
    with publish(root) as results:
        yield Release(results, Sheets(results))


def answer_places(copies):
    """Each copy's one mark of its answer."""
    places = []
    for *_, sheet in copies:
        boxes = [(sheet.page, box.y0, box.x0) for box in sheet.boxes if box.role == "answer"]
        marks = [(line.label, mark.start) for line in sheet.lines for mark in line.marks if mark.role == "answer"]
        [place] = boxes + marks
        places.append(place)
    return places


PDFS = [
    "inline.pdf",
    "bracket.pdf",
    "range.pdf",
    "table.pdf",
    "separate.pdf",
    "columns.pdf",
    "broken.pdf",
    "turned.pdf",
]
TEXTS = ["inline.txt", "bracket.txt", "range.txt", "paper.md", "paper.html", "paper.docx", "by_csv.txt", "by_sheet.txt"]
BANKS = ["bank.csv", "bank.xlsx", "bank.jsonl", "bank.parquet", "one_line.json", "indented.json", "one_cell.jsonl"]


@pytest.mark.parametrize("path", PDFS + TEXTS)
def test_a_paper_has_its_question_options_and_answer_marked(release, path):
    assert release.marked(path) == [
        {"question": f"{number}.{row['question']}", "option": "|".join(OPTIONS), "answer": row["answer"]}
        for number, row in enumerate(ROWS, 1)
    ]


@pytest.mark.parametrize("path", [*BANKS, "rows.pdf", "rows.md"])
def test_a_row_has_its_question_options_and_answer_marked(release, path):
    assert release.marked(path) == [
        {"question": row["question"], "option": "|".join(ORGANS), "answer": row["answer"]} for row in ROWS
    ]


@pytest.mark.parametrize("path", ["range.pdf", "table.pdf", "separate.pdf", "range.txt", "by_csv.txt", "by_sheet.txt"])
def test_each_item_has_its_own_letter_of_a_key(release, path):
    first, second, third = answer_places(release.of(path))
    assert first < second < third


def test_a_bracket_is_marked_on_its_own_line(release):
    query = "SELECT answer_line - line AS below FROM item_sources JOIN documents USING (document_id) WHERE path = ?"
    assert release.results.rows(query, "bracket.pdf") == [{"below": 1}] * 3


def test_there_is_a_sheet_for_each_page_and_file(release):
    assert [[sheet.page for sheet in sheets] for sheets in release.of("broken.pdf")] == [[1], [1, 2], [2]]
    assert [sheet.path for sheet in release.of("by_csv.txt")[0]] == ["by_csv.txt", "by_csv_key.csv"]


def test_a_turned_page_stays_turned_after_it_was_marked(release):
    [[sheet], *_] = release.of("turned.pdf")
    picture = release.sheets.picture(sheet.document_id, 1)
    assert picture.width > picture.height


@pytest.mark.parametrize("path", ["shared.pdf", "shared.txt"])
def test_a_shared_case_and_shared_options_are_marked_for_each_item(release, path):
    options = "|".join(OPTIONS)
    assert release.marked(path) == [
        {"case": CASE, "question": "1.其病位在", "option": options, "answer": "B"},
        {"case": CASE, "question": "2.最易累及的是", "option": options, "answer": "C"},
        {"question": "3.主水的是", "option": options, "answer": "E"},
        {"question": "4.主气的是", "option": options, "answer": "D"},
    ]


def test_lines_between_an_items_parts_are_skipped(release):
    [sheet] = release.of("shared.txt")[1]
    assert [line.label for line in sheet.lines if line.follows_a_gap] == ["5"]


def test_a_nested_question_has_its_case_marked(release):
    assert release.marked("nested.jsonl") == [
        {"case": CASE, "question": row["question"], "option": "|".join(ORGANS), "answer": row["answer"]} for row in ROWS
    ]


def test_a_marked_option_is_marked_as_the_answer(release):
    assert release.marked("highlighted.docx")[2] == {
        "question": f"3.{QUESTIONS[2]}",
        "option": "A.心|B.肝|D.肺|E.肾",
        "answer": "C.脾",
    }


def test_other_formats_have_their_question_and_gold_marked(release):
    assert release.marked("open.jsonl") == [
        {"question": "肝开窍于____", "answer": "目"},
        {"question": CASE, "answer": "肝郁|气滞"},
    ]


def test_a_text_that_is_spelt_otherwise_than_its_cell_is_not_called_exact(release):
    [picture], [power] = release.of("markup.jsonl")
    assert (picture.is_exact, marked(release.results, [picture])["question"]) == (True, "此舌象<img src='a.png'>属于")
    assert (power.is_exact, marked(release.results, [power])["question"]) == (False, "白细胞为10<sup>9</sup>时病在")


@pytest.mark.parametrize("path", ["scan.pdf", "photo.png"])
def test_boxes_on_a_picture_cover_the_ink_of_the_item_and_no_other(release, path):
    [[sheet]] = release.of(path)
    assert sheet.is_exact
    assert [box.role for box in sheet.boxes] == ["question", *["option"] * 5, "answer"]
    picture = release.sheets.picture(sheet.document_id, 1)
    across, down = picture.size
    for box in sheet.boxes:
        picture.paste("white", tuple(map(round, (box.x0 * across, box.y0 * down, box.x1 * across, box.y1 * down))))
    rows, columns = np.nonzero(np.asarray(picture.convert("L")) < 100)
    label_end = (10 + width("【答案】")) / 220
    assert rows.min() / down > 125 / 160  # what is left is the answer's label
    assert (10 + width("【答案")) / 220 < columns.max() / across < label_end
    assert sheet.boxes[-1].x0 == pytest.approx(label_end, abs=3 / 220)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_what_a_model_found_has_its_spans(convention):
    exam = exam_in(convention, 9)
    model = model_of(perfect(exam), "llm")
    records = records_of(exam.paper.text, *filter(None, [exam.key.text]), model=model)
    for record, answer in zip(records, printed_answers(exam), strict=True):
        assert all(span.is_exact for span in record.spans)
        texts = {}
        for span in record.spans:
            is_in_the_key = span.role == "answer" and record.answer_document_id == "key"
            line = (exam.key if is_in_the_key else exam.paper).lines[span.line - 1].strip()
            texts.setdefault(span.option or span.role, []).append(line[span.start : span.end])
        case, question = (squeezed("".join(texts.get(role, []))) for role in ("case", "question"))
        assert squeezed(record.question).startswith(case)
        assert question.endswith(squeezed(record.question).removeprefix(case))
        for letter, option in zip("ABCDE", record.options, strict=True):
            assert "".join(texts[letter]).endswith(option)
        assert set(texts["answer"]) == {answer}  # a star is printed for each right option


def printed_answers(exam):
    """As the paper was written: each item's own, or else its entry of the key."""
    entries = [entry for file in (exam.paper, exam.key) for key in file.keys for entry in key["entries"]]
    if not entries:
        return [item["answer"]["text"] for item in exam.paper.items]
    if len(entries) == len(exam.gold):
        return [answer for _, answer in entries]
    if exam.key.keys:  # ranges
        return [answer for _, answers in entries for answer in answers.split()]
    return [item["answer"] for item in exam.gold]


@pytest.mark.parametrize(
    ("table", "path", "text"),
    [
        ("rejections", "faulty.txt", "1.只有三个选项的是|A.心|B.肝|C.脾|B"),
        ("rejections", "faulty.pdf", "1.只有三个选项的是|A.心|B.肝|C.脾|B"),
        ("rejections", "faulty.json", f"{QUESTIONS[1]}|心|肝|脾|B"),
        ("leftovers", "separate.pdf", "第一卷"),
        ("leftovers", "by_csv.txt", "第二卷"),
    ],
)
def test_what_was_left_out_is_marked(release, table, path, text):
    [sheet] = release.left_out(table, path)
    assert sheet.is_exact
    assert marked(release.results, [sheet]) == {"question": text}


def test_spans_give_no_closed_text_away(release, tmp_path):
    for table in ("item_sources", "rejections", "leftovers"):
        assert "机密" in str(release.results.rows(f"SELECT spans FROM {table}"))
    export_release(release.results, tmp_path / "export")
    write_report(release.results, tmp_path / "report")
    for file in tmp_path.rglob("*.*"):
        is_table = file.suffix == ".parquet"
        text = str(pq.read_table(file).to_pylist()) if is_table else file.read_text("utf-8", "ignore")
        assert "机密" not in text and json.dumps("机密").strip('"') not in text, file


@pytest.fixture
def older(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1.zip", tmp_path)
    with Results(tmp_path, "v1") as results:
        yield Release(results, Sheets(results))


def test_an_older_release_gives_whole_lines_and_cells_that_are_not_exact(older):
    copies = older.results.rows("FROM item_sources JOIN items USING (item_id) WHERE merged IS NULL")
    assert len({copy["document_id"] for copy in copies}) == 2
    for copy in copies:
        sheets = older.sheets.of_copy(copy)
        assert not any(sheet.is_exact for sheet in sheets)
        parts = marked(older.results, sheets)
        assert copy["question"] in parts["question"]
        assert copy["answer"] in parts["answer"]


def test_a_file_that_has_changed_is_not_marked(older):
    (older.results.home / "sources" / "paper.txt").write_text("另一份试卷", "utf-8")
    [sheet] = older.of("paper.txt")[0]
    assert (sheet.lines, sheet.is_exact) == ([], False)
    assert "has changed" in sheet.problem
