"""Bytes become the right text, or an error that names the remedy."""

import json

import pytest

from support import ORGANS, bank, configure, items, publish
from tcmqa.core.config import load_config
from tcmqa.core.text.encodings import decode
from tcmqa.errors import InputError
from tcmqa.readers.tabular import json_rows

TITLE = '[report]\ntitle = "中医药"\n'


@pytest.mark.parametrize("text", ["", "a", TITLE, "é", "（）、，；", "# coding: big5\n中医", "\ue000\x01龘龘" * 40])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_however_short_or_odd(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_bad_byte_anywhere_in_utf_8_is_refused():
    data = "1.开窍于目的脏是\nA.心\nB.肝\nC.脾\nD.肺\nE.肾\n答案：B\n".encode()
    for at in range(len(data)):
        with pytest.raises(InputError, match="`encoding =`"):
            decode(data[:at] + b"\xa0" + data[at:])


@pytest.mark.parametrize("text", ["失眠,不寐\n", "眩晕,头晕\n", "咳嗽,咳逆\n"])
def test_a_short_gb18030_file_is_not_taken_for_utf_16(text):
    assert decode(text.encode("gb18030")) == text


def test_a_config_saved_as_gb18030_opens(root):
    (root / "tcmqa.toml").write_bytes('[report]\ntitle = "中医执业医师资格考试"\n'.encode("gb18030"))
    assert load_config(root).report.title == "中医执业医师资格考试"


def test_with_its_encoding_named_a_bad_byte_costs_one_line(root):
    bank(root, items(3))
    path = root / "sources" / "bank.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"question": "', b'"question": "\xff', 1))
    assert "`encoding =`" in publish(root).value("SELECT reason FROM documents")
    configure(root, '[sources."*"]\nencoding = "utf-8"')
    assert publish(root).value("SELECT count(*) FROM items") == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("padding", range(4))
def test_a_long_file_is_not_judged_by_a_cut_character(tmp_path, encoding, padding):
    row = {"question": "患者胁肋胀痛每因情志而增减其病位在𠀀" * 200, "options": ORGANS, "answer": "B"}
    path = tmp_path / "bank.jsonl"
    path.write_bytes((" " * padding + (json.dumps(row, ensure_ascii=False) + "\n") * 200).encode(encoding))
    assert [found.problem for found in json_rows.json_rows(path, None, None)] == [None] * 200
