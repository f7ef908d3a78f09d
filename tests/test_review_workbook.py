import re
import shutil
import subprocess
import zipfile

import pytest
from openpyxl import load_workbook

import synthetic
from support import bank, command, items, publish
from tcmqa.core import limits
from tcmqa.core.project import Project
from tcmqa.corpus.decisions import load_decisions
from tcmqa.errors import UsageError
from tcmqa.release.review.queue import Queue
from tcmqa.release.review.rulings import Ruling, record
from tcmqa.web.desk.workbook_export import write_workbook
from tcmqa.web.desk.workbook_import import read_workbook

FORMULA = '=HYPERLINK("x")如图所示，舌象属于'
HELD = [item | {"question": f"如图所示，{item['question']}", "answer": "A"} for item in items(8)]


@pytest.fixture
def queue(root):
    synthetic.write_pdf(root / "sources" / "a_paper.pdf", HELD[:2])
    odd = {"question": FORMULA, "options": ["=1+1", "3-5", "007", "1e5", "-2"], "answer": "A"}
    bank(root, [*HELD[2:], odd, {"question": "主藏血的脏是", "options": ["心", "肝", "脾", "肺", "肾"], "answer": ""}])
    return Queue(Project(root), publish(root))


def filled_in(file, rows, order=None):
    """`rows` are cells by heading, by the row's index. `order` gives the rows that stay."""
    book = load_workbook(file)
    sheet = book.worksheets[0]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for at, cells in rows.items():
        for heading, text in cells.items():
            sheet.cell(at + 2, columns[heading], text)
    if order:
        last = sheet.max_row
        for place, at in enumerate(order, last + 1):
            sheet.move_range(f"A{at + 2}:Z{at + 2}", rows=place - at - 2)
        sheet.delete_rows(2, last - 1)
    book.save(file)


VERDICTS = {
    0: {"结论": "保留"},
    1: {"结论": "更正", "正确答案": "ｃ", "问题类型": "答案有误", "理由（会公开）": "见教材"},
    2: {"结论": "任选其一", "正确答案": "A、E"},
    3: {"结论": "排除"},
    4: {"结论": "更正", "B": "黄芪"},
    8: {"结论": "保留"},
    9: {"结论": "更正", "正确答案": "B"},
}


def check_verdicts(root, queue, file):
    ids = [entry.entry_id for entry in queue.open_entries(queue.standing())]
    shown = command("review", "import", file, "--project", root)
    assert (shown.returncode, "key A → C" in " ".join(shown.stdout.split())) == (0, True), shown.stdout
    assert not (root / "decisions.toml").exists()
    assert command("review", "import", file, "--yes", "--project", root).returncode == 0
    written = load_decisions(Project(root))
    assert {ids.index(d.item): (d.action, d.answer, d.also_right, d.options, d.question) for d in written.decision} == {
        0: ("keep", None, "", {}, None),
        1: ("correct", "C", "", {}, None),
        2: ("correct", "A", "E", {}, None),
        4: ("correct", None, "", {"B": "黄芪"}, None),
        8: ("keep", None, "", {}, None),
    }
    assert publish(root).rows("SELECT question, answer FROM items WHERE repaired") == [
        {"question": "主藏血的脏是", "answer": "B"}
    ]
    again = read_workbook(queue, file)
    assert (again.changes, len(again.out_of_date)) == ([], 6)


@pytest.mark.parametrize("through_libreoffice", [False, True])
def test_a_round_trip_with_sorted_and_deleted_rows(root, queue, tmp_path, through_libreoffice):
    if through_libreoffice and not shutil.which("localc"):
        pytest.skip("LibreOffice Calc is not on PATH")
    file = tmp_path / "queue.xlsx"
    assert write_workbook(queue, file, "zh-Hans") == 10
    filled_in(file, VERDICTS, order=[9, 8, 7, 4, 2, 1, 0])
    if through_libreoffice:
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        convert = ["localc", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "saved", file]
        subprocess.run(convert, check=True, capture_output=True)
        file = tmp_path / "saved" / file.name
    with zipfile.ZipFile(file) as archive:
        assert sum(name.startswith("xl/media/") for name in archive.namelist()) == 2
        assert not re.search(b"<f[ >]", archive.read("xl/worksheets/sheet1.xml"))
    sheet = load_workbook(file).worksheets[0]
    assert [cell.value for cell in sheet[3][5:11]] == [FORMULA, "=1+1", "3-5", "007", "1e5", "-2"]
    assert any("任选其一" in rule.formula1 for rule in sheet.data_validations.dataValidation)
    check_verdicts(root, queue, file)


def test_unclear_and_outdated_rows_are_named_and_the_rest_goes_on(queue, tmp_path):
    write_workbook(queue, file := tmp_path / "queue.xlsx", "en")
    rows = {
        0: {"Verdict": "maybe"},
        1: {"Right answer": "C"},
        2: {"Verdict": "Keep", "Question": "改过的题干"},
        3: {"Verdict": "Correct"},
        4: {"Verdict": "Correct", "Right answer": "A/E"},
        5: {"Verdict": "Correct", "Right answer": "H"},
        6: {"Verdict": "Exclude"},
        7: {"Verdict": "排除"},
        8: {"Verdict": "Exclude", "Id (do not change)": "9"},
        9: {"Verdict": "Correct", "Question": "主藏血的是"},
    }
    filled_in(file, rows)
    record(queue, [Ruling(entry=queue.open_entries(queue.standing())[6].entry_id, action="keep")])
    found = read_workbook(queue, file)
    expected = [
        "not one of the choices",
        "no verdict",
        "was changed",
        "nothing was changed",
        "either letter or all",
        "cannot be the answer",
        "id is missing",
        "no answer",
    ]
    assert [place[-2:].strip() for place, _ in found.unclear] == ["2", "3", "4", "5", "6", "7", "10", "11"]
    assert all(words in why for words, (_, why) in zip(expected, found.unclear, strict=True))
    assert [place for place, _ in found.out_of_date] == ["To review, row 8"]
    assert [change.place for change in found.changes] == ["To review, row 9"]


def test_a_workbook_that_is_cut_off_or_over_the_limit_is_refused(queue, tmp_path, monkeypatch):
    write_workbook(queue, file := tmp_path / "queue.xlsx", "en")
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(cut := tmp_path / "cut.xlsx", "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name)[:-3000] if name.endswith("sheet1.xml") else whole.read(name))
    with pytest.raises(UsageError, match="cannot be read as a workbook"):
        read_workbook(queue, cut)
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 1000)
    with pytest.raises(UsageError, match="over the limit"):
        read_workbook(queue, file)
