"""Repeats in tables of recorded replies, and tables that hold no reply."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cabinet import cabinet, drawer, key_of, ranked
from recorded_models import scored
from support import bank, configure, publish, write_jsonl
from tcmqa.core.storage.shards import append_shard
from tcmqa.evaluation.predictions.recorded_rows import RECORDED
from tcmqa.release.verification import verify
from tcmqa.web.export.folder import export_release

THRICE = '[protocols.thrice]\nbase = "tcmqa"\nsamples = 3'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("samples")
    cabinet(root, 4)
    return root


def replies(numbers=(None,) * 3):
    """Each item's second is wrong."""
    return [
        {"id": f"d{item}", "output": key_of(item + (turn == 1))} | ({} if number is None else {"sample": number})
        for turn, number in enumerate(numbers)
        for item in range(4)
    ]


def of_rows(project, rows, *settings):
    write_jsonl(project / "m.jsonl", rows)
    return scored(project, "m.jsonl", *settings)


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_samples_under_any_protocol(project, first):
    rows = replies(range(first, first + 3))[::-1]
    pq.write_table(pa.Table.from_pylist(rows), project / "m.parquet")
    for ours in (of_rows(project, rows), scored(project, "m.parquet")):
        assert (ours.accuracy, ours.distinct("samples"), ours.missing) == (pytest.approx(2 / 3), [3], 0)
        assert {score["sample_answers"] for score in ours.scores} == {"A B A", "B C B", "C D C", "D E D"}


def test_a_failed_or_absent_sample_leaves_its_item_unscored(project):
    rows = replies(range(3))
    ours = of_rows(project, [*rows[:10], rows[10] | {"output": None}])
    assert (len(ours.scores), ours.missing) == (2, 2)
    assert of_rows(project, [row for row in rows if row["id"] != "d0"]).missing == 3
    assert of_rows(project, rows[:8], ["thrice"], THRICE).missing == 4


def test_a_file_for_each_sample(project):
    for number in (1, 2, 3):
        write_jsonl(project / "runs" / f"{number}.jsonl", replies([number]))
    ours = scored(project, "runs")
    assert (ours.distinct("sample"), ours.problems) == ([0, 1, 2], [])


def test_repeated_rows_are_samples_only_where_the_protocol_has_them(project):
    ours = of_rows(project, replies([None] * 4), ["tcmqa", "thrice"], THRICE)
    assert {(score["protocol"], round(score["accuracy"], 3)) for score in ours.scores} == {
        ("tcmqa", 1),
        ("thrice", 0.667),
    }
    named = [row | {"protocol": "thrice"} for row in replies()]
    ours = of_rows(project, named, ["tcmqa", "thrice"], THRICE)
    assert (ours.distinct("protocol"), ours.missing, ours.problems) == (["thrice"], 4, [])


@pytest.mark.parametrize("numbers", [[0, 1, 2, 3], [0, 1, 0, 1], [7] * 4, ["第一题"] * 4])
def test_a_column_named_sample_that_numbers_no_repeats(project, numbers):
    ours = of_rows(project, [row | {"sample": number} for row, number in zip(replies([None]), numbers, strict=True)])
    assert (ours.accuracy, ours.distinct("samples"), ours.missing) == (1, [1], 0)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("", "every output is empty"),
        (None, "Line 1: it has no output"),
        ("ERROR", "Line 1: its request failed"),
        ("Request timed out.", "Line 1: its request failed"),
        ([["-1.5", "False"], ["-0.2", "True"]], "structured data"),
        ("[[-1.5, False], [-0.2, True]]", "structured data"),
        ({"A": -1.5, "B": -0.2}, "structured data"),
        ('{"id": "AB", "choices": [{"text": "C"}]}', "structured data"),
        (["A", "B", "A"], "structured data"),
        (0.25, "structured data"),
    ],
)
def test_a_file_without_a_reply_is_an_error(project, output, words):
    rows = [row | {"output": output} for row in replies([None])]
    pq.write_table(pa.Table.from_pylist(rows), project / "m.parquet")
    assert words in of_rows(project, rows).failure
    assert words in scored(project, "m.parquet").failure


@pytest.mark.parametrize(
    "beside", [{"prediction": "A"}, {"predict": "A"}, {"模型回答": "A"}, {"instruction": "作答", "input": ""}]
)
def test_a_training_sets_key_is_not_scored_as_a_reply(root, beside):
    cabinet(root, 6)
    rows = [{"id": f"d{at}", "question": drawer(at)["question"], "output": key_of(at)} | beside for at in range(6)]
    assert "every reply is exactly its item's key" in of_rows(root, rows).failure
    assert of_rows(root, rows, ["tcmqa"], 'columns = { output = "output" }').accuracy == 1


def test_an_empty_file_is_an_error_also_among_others(project):
    write_jsonl(project / "good.jsonl", replies([None]))
    (project / "empty.jsonl").touch()
    pq.write_table(pa.Table.from_pylist(replies())[:0], project / "empty.parquet")
    assert scored(project, ["good.jsonl", "empty.jsonl"]).failure == "empty.jsonl: the file is empty"
    assert "it has no rows" in scored(project, "empty.parquet").failure


def test_structures_that_hold_a_reply(project):
    outputs = [["A"], {"role": "Assistant", "content": "B"}, {"answer": "C"}, '{"choice": "D"}']
    assert of_rows(project, [{"id": f"d{at}", "output": output} for at, output in enumerate(outputs)]).accuracy == 1


def test_a_file_that_an_earlier_version_read_keeps_its_joins(root):
    listed = cabinet(root, 4)
    assert of_rows(root, replies(range(3))).accuracy == pytest.approx(2 / 3)
    (shard,) = root.glob("**/recorded-*/*.parquet")
    added = RECORDED.names[RECORDED.names.index("sample") : RECORDED.names.index("output")]
    earlier = append_shard(shard.parent, pq.read_table(shard).drop_columns(added))
    shard.unlink()
    bank(root, [item | {"id": f"d{3 - at}"} for at, item in enumerate(listed)])
    ours = scored(root, "m.jsonl")
    assert (ours.accuracy, ours.kinds, earlier.exists()) == (pytest.approx(2 / 3), ["moved"], True)


def test_samples_are_ranked_verified_and_exported(root, tmp_path):
    bank(root, [drawer(number) for number in range(4)])
    write_jsonl(root / "m.jsonl", replies(range(3)))
    configure(root, '[models.m]\npath = "m.jsonl"')
    results = publish(root)
    assert (ranked(results, "m"), verify(results).ok) == (0.666667, True)
    export_release(results, tmp_path / "export")
    ours = scored(tmp_path / "export", "outputs/m.parquet")
    assert (ours.accuracy, ours.missing) == (pytest.approx(2 / 3), 0)


def test_a_request_that_served_two_protocols_is_one_when_read_back(root, tmp_path):
    cabinet(root, 4)
    write_jsonl(root / "m.jsonl", replies([None]))
    configure(root, '[models.m]\npath = "m.jsonl"\nprotocols = ["tcmqa", "reasoning"]')
    export_release(publish(root), tmp_path / "export")
    ours = scored(tmp_path / "export", "outputs/m.parquet", ["tcmqa", "reasoning"])
    assert (len(ours.replies), len(ours.distinct("shard_row"))) == (8, 4)
