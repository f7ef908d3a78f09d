import os
import zipfile

import docx
import pymupdf
import pytest

import synthetic
from support import ORGANS, configure, items, publish
from tcmqa.core import limits
from tcmqa.core.project import Project
from tcmqa.core.worker import Worker, WorkerLost
from tcmqa.readers.pages.document_lines import read_file
from tcmqa.release.inspection import inspect_file

TEXT = "模擬試題\n1.下列何者開竅於目？\nA.心\nB.肝\nC.脾\nD.肺\nE.腎\n答案：B\n"


def pdf_lines(path, draw):
    with pymupdf.open() as document:
        draw(document.new_page())
        document.save(path)
    return [line.text for line in list(read_file(path))[-1].lines if not line.furniture]


def put(page, x, y, text, **options):
    page.insert_text((x, y), text, fontname="china-s", fontsize=11, **options)


def test_every_encoding_and_line_end_gives_the_same_item(root):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030", "big5"):
        for name, end in (("lf", "\n"), ("crlf", "\r\n\r\n"), ("cr", "\r")):
            (root / "sources" / f"{encoding}-{name}.TXT").write_bytes(TEXT.replace("\n", end).encode(encoding))
    results = publish(root)
    assert results.rows("SELECT question, answer FROM items") == [{"question": "下列何者開竅於目？", "answer": "B"}]
    assert results.value("SELECT count(*) FROM item_sources") == 18


def test_markdown_and_word_with_automatic_numbering(root):
    markdown = (
        "# 测验\n\n### 1. 开窍于目的是\n\n| A. 心 | B. 肝 |\n|---|---|\n"
        "| C. 脾 | D. 肺 |\n- [ ] E. 肾\n\n**答案：** B\n"
    )
    (root / "sources" / "quiz.md").write_text(markdown, encoding="utf-8")
    document = docx.Document()
    for question in ("开窍于耳的是", "开窍于鼻的是"):
        document.add_paragraph(question, style="List Number")
        for cell, letter, organ in zip(document.add_table(1, 5).rows[0].cells, "ABCDE", ORGANS, strict=True):
            cell.text = f"{letter}.{organ}"
    document.save(root / "sources" / "paper.docx")
    (root / "sources" / "paper_答案.csv").write_text("题号,答案\n2,D\n1,E\n", encoding="utf-8")
    found = publish(root).rows("SELECT question, options, answer FROM items ORDER BY answer")
    assert [tuple(row.values()) for row in found] == [
        ("开窍于目的是", ORGANS, "B"),
        ("开窍于鼻的是", ORGANS, "D"),
        ("开窍于耳的是", ORGANS, "E"),
    ]


def test_overprinted_bold_goes_and_real_doubles_stay(tmp_path):
    def draw(page):
        for at, character in enumerate("常常汗出"):
            put(page, 72 + 11 * at, 200, character)
            put(page, 72.4 + 11 * at, 200, character)
        put(page, 72, 230, "渐渐加重")
        put(page, 72.3, 230.2, "渐渐加重")

    assert pdf_lines(tmp_path / "bold.pdf", draw) == ["常常汗出", "渐渐加重"]


def test_options_side_by_side_are_not_columns_and_a_watermark_is_not_text(tmp_path):
    def draw(page):
        for at in range(6):
            put(page, 72, 120 + 60 * at, f"{at + 1}.短问题")
            for place, letter in enumerate("ABCD"):
                put(page, 72 + 240 * (place % 2), 138 + 60 * at + 18 * (place // 2), f"{letter}.某个选项")
        put(page, 200, 300, "内部资料", morph=(pymupdf.Point(200, 300), pymupdf.Matrix(30)))

    lines = pdf_lines(tmp_path / "grid.pdf", draw)
    assert lines[:4] == ["1.短问题", "A.某个选项  B.某个选项", "C.某个选项  D.某个选项", "2.短问题"]
    assert len(lines) == 18


def test_radicals_become_characters_and_the_rest_stays_as_printed(root):
    (root / "sources" / "a.txt").write_text(
        "1.⻩芪治⻛，白细胞10⁹①\nA.心 B.肝 C.脾 D.肺 E.肾\n答案：C", encoding="utf-8"
    )
    assert publish(root).value("SELECT question FROM items") == "黄芪治风，白细胞10⁹①"


@pytest.mark.slow
def test_a_scan_goes_through_ocr_and_is_marked(root, tmp_path):
    item = {"question": "五脏之中主藏血的是哪一个", "options": ["心脏", "肝脏", "脾脏", "肺脏", "肾脏"], "answer": "B"}
    synthetic.write_pdf(tmp_path / "text.pdf", [item])
    with pymupdf.open(tmp_path / "text.pdf") as text, pymupdf.open() as scan:
        page = scan.new_page()
        page.insert_image(page.rect, pixmap=text[0].get_pixmap(dpi=150))
        scan.save(root / "sources" / "scan.pdf")
    assert publish(root).rows("SELECT question, options, answer, ocr FROM items") == [item | {"ocr": True}]
    configure(root, '[sources."scan.pdf"]\nocr = "never"')
    assert "no usable text layer" in publish(root).value("SELECT reason FROM documents")


def test_bad_files_are_listed_with_their_reasons_and_the_rest_goes_on(root):
    sources = root / "sources"
    synthetic.write_pdf(sources / "good.pdf", items(3))
    with pymupdf.open(sources / "good.pdf") as document:
        document.save(sources / "locked.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="secret")
    for name, content in {
        "same.pdf": (sources / "good.pdf").read_bytes(),
        "empty.pdf": b"",
        "page.pdf": b"<html>404</html>",
        "broken.pdf": b"%PDF-1.4\n" + bytes(range(256)),
        "old.doc": b"\xd0\xcf\x11\xe0",
        "fake.docx": b"text",
        "noise.txt": bytes(range(128, 256)) * 9,
        "deep.json": b"[" * 100_000,
        "long.txt": b"x" * (limits.LINE_CHARACTERS + 1),
        "keyed.txt": TEXT.encode(),
        "keyed_key.pdf": b"",
    }.items():
        (sources / name).write_bytes(content)
    with zipfile.ZipFile(sources / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", b"0")
        archive.infolist()[0].file_size = 2 * limits.EXPANDED_BYTES
    results = publish(root)
    reasons = {row["path"]: row["reason"] for row in results.rows("FROM documents")}
    expected = {
        "locked.pdf": "encrypted",
        "same.pdf": "same content as good.pdf",
        "empty.pdf": "empty",
        "page.pdf": "web page",
        "broken.pdf": "damaged",
        "old.doc": "save it as .docx",
        "fake.docx": "not a .docx",
        "noise.txt": "not text",
        "deep.json": "nested",
        "long.txt": "line 1",
        "keyed.txt": "its key keyed_key.pdf cannot be read",
        "bomb.xlsx": "over the limit",
    }
    assert {name: words for name, words in expected.items() if words not in reasons[name]} == {}
    assert results.value("SELECT count(*) FROM items") == 3


@pytest.mark.parametrize("object_streams", [False, True])
def test_a_cut_pdf_fails_and_a_repaired_one_keeps_its_items(root, object_streams):
    synthetic.write_pdf(root / "paper.pdf", items(12))
    with pymupdf.open(root / "paper.pdf") as document:
        whole = document.tobytes(use_objstms=object_streams)
    files = {f"cut-{share}": whole[: len(whole) * share // 100] for share in (30, 60, 80)}
    files["offset"] = whole[: whole.rindex(b"startxref")] + b"startxref\n123\n%%EOF\n"
    files["tail"] = whole + b"<object>" * 1000
    for name, content in files.items():
        (root / "sources" / f"{name}.pdf").write_bytes(content)
    results = publish(root)
    failed = results.rows("SELECT path FROM documents WHERE status = 'failed' AND reason LIKE '%cut short%' ORDER BY 1")
    assert [row["path"] for row in failed] == ["cut-30.pdf", "cut-60.pdf", "cut-80.pdf"]
    assert results.value("SELECT count(*) FROM item_sources") == 2 * 12


def test_a_reader_that_hangs_or_crashes_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "never")
    worker = Worker()
    with pytest.raises(WorkerLost, match="no progress"):
        list(worker.stream(open, tmp_path / "never", patience=1))
    with pytest.raises(WorkerLost, match="status 3"):
        list(worker.stream(os._exit, 3))
    assert list(worker.stream(range, 2)) == [0, 1]
    worker.close()


def test_a_document_that_outlasts_its_time_costs_only_itself(root):
    synthetic.write_pdf(root / "sources" / "slow.pdf", items(2))
    (root / "sources" / "fine.txt").write_text(TEXT, encoding="utf-8")
    configure(root, "[extract]\npage_timeout = 0.001")
    assert "crashed or hung" in publish(root).value("SELECT reason FROM documents WHERE path = 'slow.pdf'")
    configure(root, "")
    assert publish(root).value("SELECT count(*) FROM items") == 3


def test_only_a_new_document_is_read(root):
    synthetic.write_pdf(root / "sources" / "first.pdf", items(3))
    publish(root)
    cache = Project(root).cache
    before = {
        path: path.stat().st_mtime_ns
        for stage in ("parts/pages", "parts/extracted_records")
        for path in (cache / stage).rglob("*.parquet")
    }
    synthetic.write_pdf(root / "sources" / "second.pdf", items(3, seed=1))
    assert publish(root).value("SELECT count(*) FROM items") == 6
    assert before
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_inspect_accounts_for_every_line(tmp_path):
    (tmp_path / "a.txt").write_text(f"{TEXT}4.缺项的题\nA.一\nB.二\n答案：A", encoding="utf-8")
    found = inspect_file(tmp_path, tmp_path / "a.txt")
    assert [(entry["line"], entry["outcome"]) for entry in found["entries"]] == [
        (1, "left over"),
        (2, "taken"),
        (9, "rejected"),
    ]
    assert "skips 2-3" in found["document"]["reason"]


def drawn(tmp_path, placed):
    """The lines of a page with texts at (x, row)."""
    return pdf_lines(tmp_path / "a.pdf", lambda page: [put(page, x, 120 + 16 * row, text) for x, row, text in placed])


def test_options_that_wrap_in_their_cells_keep_their_own_ends(tmp_path):
    placed = [
        (60, 0, "1．关于舌诊的说法正确的是"),
        (60, 1, "A．舌尖多反映上焦心肺"),
        (200, 1, "B．舌中"),
        (340, 1, "C．舌根多反映下焦肾与"),
        (60, 2, "的病变"),
        (340, 2, "膀胱的病变"),
        (60, 3, "D．舌边多反映肝胆两经"),
        (200, 3, "E．舌下"),
        (60, 4, "的病变"),
        (60, 5, "答案：A"),
    ]
    assert drawn(tmp_path, placed)[1:] == [
        "A．舌尖多反映上焦心肺的病变  B．舌中  C．舌根多反映下焦肾与膀胱的病变",
        "D．舌边多反映肝胆两经的病变  E．舌下",
        "答案：A",
    ]


def test_cells_that_are_centred_vertically(tmp_path):
    placed = [
        (200, 0, "B．舌尖多反映上焦心肺"),
        (60, 0.5, "A．舌中"),
        (200, 1, "的病变"),
        (60, 2, "C．舌根"),
        (200, 2, "D．舌边"),
    ]
    assert drawn(tmp_path, placed) == ["A．舌中  B．舌尖多反映上焦心肺的病变", "C．舌根  D．舌边"]


def test_a_title_over_three_columns_and_spaces_that_hang_into_a_gutter(tmp_path):
    columns = [[f"第{column}栏里的第{row}行文字" for row in "一二三四五六"] for column in "甲乙丙"]

    def draw(page):
        page.insert_text((240, 105), "模拟试卷", fontname="china-s", fontsize=20)
        for at, column in enumerate(columns):
            for row, text in enumerate(column):
                put(page, 60 + 160 * at, 150 + 16 * row, text + "\u3000" * 5 * (row == 3 and at == 0))

    assert pdf_lines(tmp_path / "a.pdf", draw) == ["模拟试卷", *columns[0], *columns[1], *columns[2]]


def test_key_tables_in_two_columns(tmp_path):
    rows = [
        "题号 1 2 3",
        "答案 A B C",
        "题号 4 5 6",
        "答案 D E A",
        "题号 7 8 9",
        "答案 B C D",
        "题号 10 11 12",
        "答案 E A B",
    ]
    placed = [
        (60 + 260 * (at // 4) + 50 * place, at % 4, cell)
        for at, row in enumerate(rows)
        for place, cell in enumerate(row.split())
    ]
    assert [" ".join(line.split()) for line in drawn(tmp_path, placed)] == rows
