"""A site gives away no text of a closed source, in its data, its search index or its pictures."""

import numpy as np
import pytest
from PIL import Image

import synthetic
from support import bank, configure, items, publish, recorded
from tcmqa.errors import UsageError
from tcmqa.release.sheets import Sheets
from tcmqa.web.site.folder import write_site

SECRET = "鼋鼍蛟螭"  # characters that nothing else has
CLOSED = {"id": "s", "question": f"{SECRET}主治", "options": [f"{SECRET}{n}" for n in "一二三四五"], "answer": "A"}


def ink(picture, box):
    pixels = np.array(picture.convert("L"))
    height, width = pixels.shape
    return (pixels[int(box.y0 * height) : int(box.y1 * height), int(box.x0 * width) : int(box.x1 * width)] < 128).sum()


def test_no_closed_text_reaches_a_site(root, tmp_path):
    before, after, only_closed = items(3)
    synthetic.write_pdf(root / "sources" / "a_open.pdf", [before, CLOSED, after])
    synthetic.write_pdf(root / "sources" / "closed.pdf", [only_closed | {"question": f"{SECRET}何用"}, CLOSED])
    lines = synthetic.exam_lines([before, CLOSED, after])
    (root / "sources" / "open.txt").write_text("\n".join(lines), encoding="utf-8")
    cloze = {"id": "c", "format": "cloze", "task": "cloze", "question": f"{SECRET}____", "answer": SECRET}
    rejected = CLOSED | {"id": "r", "question": "另一题", "answer": SECRET, "章节": SECRET}
    bank(root, [CLOSED | {"explanation": SECRET, "章节": "一"}, cloze, rejected], "closed.jsonl")
    bank(root, [before, after, CLOSED | {"id": "t"}], "open.jsonl")
    configure(root, '[sources."closed.*"]\nredistribute = false')
    replies = [{"id": name, "output": f"答案：{SECRET} A", "reasoning": SECRET} for name in "sc"]
    recorded(root, "m", [*replies, *({"id": item["id"], "output": "B"} for item in (before, after))])
    results, site = publish(root), tmp_path / "site"
    assert write_site(results, site).withheld_items == 3

    texts = [file.read_text("utf-8") for file in site.rglob("*") if file.suffix in (".js", ".html", ".csv", ".svg")]
    searchable = [text.partition('"variants"')[0] for text in texts]  # that table lists every script's characters
    assert not any(character in text for text in searchable for character in SECRET)
    closed = results.rows("FROM documents WHERE path = 'closed.pdf'")[0]
    assert all(any(words in text for text in texts) for words in (before["question"], closed["sha256"]))

    [page] = site.glob("pages/*/*")
    assert page.parent.name != closed["document_id"]
    query = "FROM item_sources JOIN items USING (item_id) WHERE document_id = ?"
    for copy in results.rows(query, page.parent.name):
        inked = [ink(Image.open(page), box) > 0 for box in Sheets(results).of_copy(copy)[0].boxes]
        assert inked == [SECRET not in copy["question"]] * len(inked)


def test_a_site_is_refused_once_a_source_has_changed_or_been_closed(root, tmp_path):
    rows = bank(root, items(3))
    results = publish(root)
    configure(root, '[sources."bank.jsonl"]\nredistribute = false')
    with pytest.raises(UsageError, match="is now redistribute = false"):
        write_site(results, tmp_path / "site")
    configure(root, "")
    bank(root, rows[::-1])
    with pytest.raises(UsageError, match=r"bank\.jsonl is missing, or has changed"):
        write_site(results, tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_nor_does_an_open_files_rejected_copy_of_a_closed_item(root, tmp_path):
    bank(root, [CLOSED], "closed.jsonl")
    synthetic.write_pdf(root / "sources" / "open.pdf", [*items(2), CLOSED | {"answer": ""}])
    configure(root, '[sources."closed.*"]\nredistribute = false')
    write_site(results := publish(root), site := tmp_path / "site")
    assert SECRET not in (site / "data" / "rejections" / "0.js").read_text("utf-8")
    [rejection] = results.rows("FROM rejections")
    [sheet] = Sheets(results).of_place(rejection["document_id"], rejection["page"], rejection["line"])
    assert [ink(Image.open(page), box) for page in site.glob("pages/*/*") for box in sheet.boxes] == [0] * 6
