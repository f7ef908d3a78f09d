"""Training files of each kind: what is found in them, what is said of bad ones, and their clean copies."""

import csv
import gzip
import io
import json
import tempfile
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import overlap_dresses as dresses
from overlap_support import CASE, FILLER, ITEMS, asked, dumped, matcher, scan, seen_in
from tcmqa.core import limits
from tcmqa.evaluation.overlap import pieces
from tcmqa.evaluation.overlap.clean_copies import Marks, write_without
from tcmqa.evaluation.overlap.findings import SEEN
from tcmqa.evaluation.overlap.reading import json_values
from tcmqa.evaluation.overlap.scans import scan_file

OTHER = {"question": "今天的天气怎么样，\n适合出门吗？", "answer": '他说"很好"。'}
ROWS = [OTHER, asked("long"), OTHER, asked("short")]


def as_lines(rows, **options):
    return "".join(json.dumps(row, **{"ensure_ascii": False} | options) + "\n" for row in rows)


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(OTHER), *(row.values() for row in rows)])
    return text.getvalue()


def as_text(rows):
    return "".join(f"问：{row['question']}\n\n答：{row['answer']}\n\n" for row in rows)


LAYOUTS = {
    "a.jsonl": (as_lines, [2, 4]),
    "escaped.jsonl": (lambda rows: as_lines(rows, ensure_ascii=True), [2, 4]),
    "lines.json": (as_lines, [2, 4]),
    "lines.txt": (as_lines, [2, 4]),
    "array.json": (lambda rows: dumped(rows, indent=1), [6, 14]),
    "array.jsonl": (dumped, [1, 1]),
    "held.json": (lambda rows: dumped({"prompt": "请作答", "data": rows}, indent=1), [8, 16]),
    "a.csv": (as_csv, [4, 7]),
    "semicolons.csv": (lambda rows: as_csv(rows, ";"), [4, 7]),
    "a.tsv": (lambda rows: as_csv(rows, "\t"), [4, 7]),
    "a.txt": (as_text, [6, 15]),
}


def written(folder, name, data):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


def cleaned(path):
    with tempfile.TemporaryFile() as scratch:
        marks, copy = Marks(scratch), path.parent / "clean" / path.name
        scan_file(path, matcher(), "", lambda hit: marks.add(hit) if hit.kind in SEEN else None)
        write_without(path, marks, copy)
    return copy


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "gzip", "crlf"])
def test_each_layout_is_read_and_written_again_without_its_hits(tmp_path, name, encoding):
    layout, lines = LAYOUTS[name]

    def encoded(rows):
        text = layout(rows)
        text = text.replace("\r\n", "\n").replace("\n", "\r\n") if encoding == "crlf" else text
        return text.encode("utf-8" if encoding in ("gzip", "crlf") else encoding)

    is_packed = encoding == "gzip"
    path = written(tmp_path, name + ".gz" * is_packed, gzip.compress(encoded(ROWS)) if is_packed else encoded(ROWS))
    assert seen_in(path) == list(zip(["long", "short"], lines, strict=True))
    condition = scan(path).condition
    assert (condition.status, condition.reason, condition.records) == ("ok", None, 4 + (name == "held.json"))
    copy = cleaned(path).read_bytes()
    assert (gzip.decompress(copy) if is_packed else copy) == encoded([OTHER, OTHER])


@pytest.mark.parametrize("is_packed", [False, True])
def test_parquet(tmp_path, is_packed):
    table = pa.Table.from_pylist(
        [{"id": at, "turns": [{"says": text} for text in row.values()]} for at, row in enumerate(ROWS)]
    )
    pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=3)
    path = written(tmp_path, "a.parquet.gz", gzip.compress(path.read_bytes())) if is_packed else path
    assert seen_in(path) == [("long", 2), ("short", 4)]
    copy = cleaned(path).read_bytes()
    assert pq.read_table(io.BytesIO(gzip.decompress(copy) if is_packed else copy)) == table.take([0, 2])


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from([OTHER, asked("long"), 12.5, "文"]), max_size=4), min_size=1, max_size=3),
    st.sampled_from([None, 0, 2]),
    st.integers(60, 200),
    st.booleans(),
)
def test_json_stays_json_wherever_its_reads_end(tmp_path_factory, groups, indent, read, is_keyed):
    def whole(keeps):
        held = [{f"k{at}": row for at, row in enumerate(group) if keeps(row)} for group in groups]
        return {"sets": {f"set{at}": rows if is_keyed else [*rows.values()] for at, rows in enumerate(held)}}

    path = written(tmp_path_factory.mktemp("json"), "a.json", dumped(whole(lambda row: True), indent=indent))
    groups_have_hits = any(asked("long") in group for group in groups)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "READ_CHARACTERS", read)
        assert bool(seen_in(path)) == groups_have_hits
        assert json.loads(cleaned(path).read_bytes()) == whole(lambda row: row != asked("long"))


@pytest.mark.parametrize(
    "value",
    [
        {"题": ITEMS["long"].question, "项": ITEMS["long"].options},
        dresses.chat(ITEMS["long"], None),
        dresses.chat(ITEMS["long"], None)["messages"],
    ],
)
def test_a_json_file_may_be_one_record(tmp_path, value):
    assert seen_in(written(tmp_path, "a.json", dumped(value, indent=1))) == [("long", 1)]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_an_exam_in_plain_text(tmp_path, between):
    def printed(number, name):
        item = ITEMS[name]
        lines = [f"{number}. {item.question}", *dresses.listed(item.options).split("\n"), f"答案：{item.answer}"]
        return between.join([*lines, "解析：略。"]) + between

    stays = f"2. {ITEMS['within'].question}{between}3. 发汗力最强的是{between}A. 麻黄{between}答案：A{between}"
    path = written(tmp_path, "a.txt", printed(1, "long") + stays + printed(4, "organ"))
    assert seen_in(path) == [("long", 1), ("organ", 1 + 12 * len(between))]
    assert cleaned(path).read_text() == stays


def test_questions_on_one_case_in_plain_text(tmp_path):
    text = f"{FILLER}\n\n{CASE}\n\n1. 其证候是\nA. 肝郁气滞\n答案：A\n\n2. 治疗应首选\nA. 柴胡疏肝散\n答案：A\n"
    assert sorted(seen_in(written(tmp_path, "a.txt", text))) == [("formula", 3), ("pattern", 3)]


@pytest.mark.parametrize("name", ["book.txt", "line.txt", "book.jsonl"])
def test_an_item_is_found_once_wherever_a_long_record_is_cut(tmp_path, monkeypatch, name):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 700)
    monkeypatch.setattr(pieces, "MARGIN", 400)
    end = "" if name == "line.txt" else "\n"
    for before in range(28, 36):
        text = f"{FILLER}{end}" * before + f"{ITEMS['long'].question}麻黄汤。{end}" + f"{FILLER}{end}" * 60
        path = written(tmp_path, name, as_lines([{"text": text}]) if name == "book.jsonl" else text)
        assert seen_in(path) == [("long", before + 1 if name == "book.txt" else 1)]


def test_memory_grows_with_neither_records_nor_hits(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "BATCH_CHARACTERS", 2000)
    peaks = []
    for count in (1, 2000):
        path = written(tmp_path, "a.jsonl", as_lines([asked("short")]) * count)
        matcher()
        tracemalloc.start()
        found = scan(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert [(hit.line, hit.repeats) for hit in found.hits] == [(line, 2000) for line in range(1, 6)]
    assert peaks[1] < peaks[0] + 1_000_000


GOOD = as_lines([OTHER] * 20)


@pytest.mark.parametrize(
    ("name", "data", "status", "says"),
    [
        ("a.jsonl", b"", "empty", "no record"),
        ("a.json", "[]", "empty", "no record"),
        ("a.csv", "question,answer\n", "empty", "no record"),
        ("a.jsonl", '{"input_ids": [1, 2]}\n' * 2, "damaged", "line 1 holds token ids"),
        ("a.jsonl", GOOD + "{oops\n" * 9, "damaged", "9 of 29 records are unreadable"),
        ("a.jsonl", GOOD.encode() * 9 + dumped(OTHER).encode("gbk"), "damaged", "line 181 is not in the encoding"),
        ("a.json", dumped(ROWS, indent=1)[:-30], "damaged", "cut off. Only its first 3 records"),
        ("a.json", dumped(ROWS, indent=1).replace("},", "}", 1), "damaged", "past line 6: expected ,"),
        ("a.json", dumped({"question": {"0": "问"}, "answer": {"0": "答"}}), "unreadable", "by column"),
        ("a.json", "[" * 5000, "unreadable", "nested too deeply"),
        ("a.jsonl.gz", gzip.compress(GOOD.encode())[:-9], "damaged", "gzip data is cut off"),
        ("a.csv", 'q,a\n"问,答\n问,答\n', "damaged", "line 2: the file ends within a cell"),
        ("a.parquet", b"PAR1 and no more", "unreadable", "not a whole Parquet file"),
        ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "unreadable", "Git LFS"),
        ("a.jsonl.zst", b"\x28\xb5\x2f\xfd\0", "unreadable", "Zstandard"),
        ("a.txt", bytes(range(1, 256)) * 9, "unreadable", "not text"),
        ("a.rtf", r"{\rtf1\ansi \'c2\'e9\par}", "unreadable", "RTF"),
        ("a.jsonl", as_lines([{"input_ids": [*range(99)], "source": "中医题库"}]), "damaged", "token ids"),
        ("a.csv", f'input_ids,source\n"{[*range(99)]}",中医题库\n', "damaged", "line 2 holds token ids"),
        ("a.jsonl", GOOD + dumped(OTHER)[:20], "damaged", "cut off in line 21"),
        ("a.jsonl", GOOD + dumped(OTHER)[:20] + "\n", "damaged", "cut off in line 21"),
        ("a.jsonl", GOOD.encode()[:-9], "damaged", "cut off in line 20"),
        ("a.txt", FILLER.encode()[:7], "damaged", "cut off in line 1"),
        ("a.txt", (FILLER * 9).encode("gbk")[:-1], "damaged", "cut off in line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() and len(value) < 30 else "",
)
def test_a_bad_file_is_never_ok(tmp_path, name, data, status, says):
    condition = scan(written(tmp_path, name, data)).condition
    assert condition.status == status
    assert says in condition.reason


@pytest.mark.parametrize(
    ("saved", "read"),
    [("utf-8", "latin1"), ("utf-8", "cp1252"), ("utf-8", "gbk"), ("gbk", "latin1"), ("gbk", "utf-8"), ("ascii",) * 2],
)
def test_garbled_text_is_not_said_to_be_free_of_items(tmp_path, saved, read):
    garbled = as_lines([{"text": ITEMS["long"].question.encode(saved, "replace").decode(read, "replace")}])
    condition = scan(written(tmp_path, "a.jsonl", garbled * 3)).condition
    assert (condition.status, "line 1 is garbled" in condition.reason) == ("damaged", True)
    condition = scan(written(tmp_path, "a.jsonl", GOOD + garbled)).condition
    assert (condition.status, condition.unreadable) == ("ok", 1)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Où est l’hôpital? Ça m’a été déconseillé à Besançon, n’est-ce pas?"},
        {"text": "目录" + "·" * 40 + "真的吗????"},
        {"text": "膽經與腎經的經穴較為複雜，臨證時應詳細辨別，謹慎選穴。"},
        {"text": FILLER, "input_ids": [*range(30), *[0] * 2000]},
    ],
)
def test_odd_text_is_not_taken_for_lost(tmp_path, record):
    assert scan(written(tmp_path, "a.jsonl", as_lines([record]))).condition.reason is None


def test_html_hides_no_item(tmp_path):
    question, options = ITEMS["long"].question, ITEMS["long"].options
    page = f'<p>{question[:8]}&nbsp;<span style="color:red">{question[8:]}</span></p>{"<br>".join(options)}'
    assert seen_in(written(tmp_path, "a.jsonl", as_lines([{"text": page}]))) == [("long", 1)]
    entities = f"<h1>题&#10;库</h1>\n{page}\n".encode("ascii", "xmlcharrefreplace")
    assert seen_in(written(tmp_path, "a.html", entities)) == [("long", 2)]


def test_a_malformed_line_is_counted_and_still_searched(tmp_path):
    path = written(tmp_path, "a.jsonl", GOOD + json.dumps(asked("long"))[:-1] + "\n" + GOOD)
    condition = scan(path).condition
    assert (condition.status, condition.unreadable, condition.first_unreadable_line) == ("ok", 1, 21)
    assert seen_in(path) == [("long", 21)]


def test_what_stands_before_a_record_over_the_limit_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TRAINING_RECORD_CHARACTERS", 500)
    path = written(tmp_path, "a.jsonl", as_lines([asked("long"), {"text": FILLER * 50}]))
    assert seen_in(path) == [("long", 1)]
    assert "line 2 has over 500 characters" in scan(path).condition.reason
