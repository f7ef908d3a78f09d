"""Own slices, common items, and seen against unseen."""

import json

import pytest

from cabinet import drawer, key_of
from support import bank, configure, items, metric, publish, recorded, write_jsonl
from tcmqa.core.config import load_config
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.evaluation.slices.named_slices import named_slices
from tcmqa.release.lineage import trace
from tcmqa.release.overlap_findings import overlap_warnings
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.verification import verify
from tcmqa.web.report.board import boards
from tcmqa.web.report.overlap_section import overlap
from tcmqa.web.report.slice_sections import common_items, own_slices
from tcmqa_schemas.corpus import SliceMember


def knows(numbers, of=range(20)):
    return [{"id": f"d{at}", "output": key_of(at + (at not in numbers))} for at in of]


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    root = tmp_path_factory.mktemp("tagged")
    rows = [drawer(at, year=2015 + at, 章节=f"第{at % 2}章", meta={"level": "基础"}) for at in range(10)]
    for row, code, part, held in zip(
        rows, ("01", "1", "001"), ("1.1", "1.10", "2"), ("2020", "2021年", ""), strict=False
    ):
        row |= {"code": code, "part": part, "held": held}
    bank(root, rows)
    (root / "sources" / "more.csv").write_text(
        "题干,A,B,C,D,E,答案,Year,试卷 编号\n肝开窍于,目,舌,口,鼻,耳,A,２０２４,007\n"
        f"{rows[0]['question']},{','.join(rows[0]['options'])},A,2030,\n",
        "utf-8",
    )
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "p", "item": "d3", "answer": "A"}])
    return root


def selected(root, where):
    configure(root, f"[slices.own]\nwhere = {json.dumps(where)}")
    return len(named_slices(Project(root)).rows(SliceMember))


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("year >= 2023", 4),  # one by its second copy
        ("tags['year'] = '2016' OR tags.YEAR = 2017 -- two years", 2),
        ("章节 = '第1章' AND subject = 章节", 5),
        ("tags['meta.level'] = '基础' AND \"试卷 编号\" IS NULL", 10),
        ("source LIKE '%.csv' AND list_contains(options, '目') AND format = 'single_choice'", 1),
        ("rated", 1),
        ("NOT rated AND question LIKE '%药柜%' AND answer IN ('A', 'D')", 3),
        ("year < 1900", 0),
        ("code = '01'", 1),
        ("part IN ('1.1', '2') AND code::INT = 1", 2),
        ("TRY_CAST(regexp_extract(held, '[0-9.]+') AS DOUBLE) > 2020", 1),
        ("len(list_filter(options, lambda text: text = '目')) = 1", 1),
    ],
)
def test_what_a_condition_selects(tagged, where, count):
    assert selected(tagged, where) == count


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("yaer > 2020", 'Did you mean "year"'),
        ("tags['chapter'] = '1'", "the tags are"),
        ('subject = "中药学"', "single quotes"),
        ("subject ＝ ‘中药学’", "half-width"),
        ("year", "no condition"),
        ("part = 1.1", 'The tag part is text, since bank.jsonl has "1.10"'),
        ("tags['code'] IN (1, 2)", "which is text, with the number 1"),
        ("code IN [1, 2]", "which is text"),
        ("held BETWEEN 2020 AND 2021", 'bank.jsonl has "2021年"'),
        ("year = '02016'", "which is a number"),
        ("year LIKE '20%'", "add ::TEXT"),
        ("accuracy = 1", 'no field or tag is named "accuracy"'),
        ("item_id IN (SELECT item_id FROM read_csv('tcmqa.toml'))", "no subquery"),
        ("true; COPY items TO 'out.csv'", "slices.own.where"),
        ("true) AS holds FROM items UNION SELECT 1, 2, (true", "not valid SQL"),
        ("true LIMIT 1", "no further clause"),
        ("random() < 0.5", "random does not"),
        ("year < year(current_date)", "current_date does not"),
        ("current_setting('home_directory') = ''", "does not"),
        ("", "must be a condition"),
    ],
)
def test_a_wrong_condition_is_named(tagged, where, words):
    with pytest.raises(UsageError, match=r"slices\.own\.where") as raised:
        selected(tagged, where)
    assert words in str(raised.value)


def test_a_slice_gets_every_metric_and_a_ranking(root):
    bank(root, [drawer(at, year=2000 + at) for at in range(20)])
    configure(root, '[slices."近年"]\nwhere = "year >= 2015"\n[slices.none]\nwhere = "year > 2050"\n')
    assert list(load_config(root).slices) == ["近年", "none"]
    recorded(root, "old", knows(range(16)))
    recorded(root, "new", knows(range(12, 20)))
    results = publish(root)
    query = "SELECT list(DISTINCT metric) FROM metrics WHERE slice = ? AND metric != 'coverage'"
    assert set(results.value(query, "all")) <= set(results.value(query, "named=近年"))
    own = metric(results, "old", slice_="named=近年")
    assert (own["value"], own["n"], own["ci_low"] < 0.2 < own["ci_high"]) == (0.2, 5, True)
    assert metric(results, "new", "difference", "named=近年,vs=old")["value"] == 0.8
    assert own_slices(boards(results)[0], results).finding == "On 近年, the first place goes to new."
    assert trace(results, "d19")["item"]["tags"] == {"year": "2019"}
    assert "[slices.none] selects no scored item, so it has no numbers" in model_warnings(results)
    assert verify(results).ok


def test_partial_models_are_ranked_on_the_common_items(root):
    bank(root, [drawer(at, task="large" if at < 20 else "small") for at in range(24)])
    recorded(root, "whole", knows(range(10), range(24)))
    recorded(root, "nearly", knows(range(24), range(2, 24)))
    recorded(root, "almost", knows(range(15), [*range(19), *range(20, 24)]))
    recorded(root, "gappy", knows(range(24), range(3, 24)))
    results = publish(root)
    query = "SELECT list((model, n)::TEXT ORDER BY rank) FROM rankings WHERE slice = 'common' AND task = ?"
    assert results.value(query, "large") == ["(nearly, 17)", "(almost, 17)", "(whole, 17)"]
    assert results.value(query, "all tasks") == ["(nearly, 2)", "(almost, 2)", "(whole, 2)"]
    assert metric(results, "whole", "macro_average", "common")["value"] == pytest.approx(8 / 17 / 2)
    assert results.value("SELECT list(model) FROM leaderboard WHERE task = 'large' AND rank > 0") == ["whole"]
    assert all("goes to nearly" in common_items(board).finding for board in boards(results)[:2])
    assert verify(results).ok


def test_a_task_without_common_items_is_left_out_of_the_mean(root):
    bank(root, [drawer(at, task="gappy" if at < 10 else "whole") for at in range(12)])
    for lacks in range(10):
        recorded(root, f"m{lacks}", knows(range(11), set(range(12)) - {lacks}))
    results = publish(root)
    mean = metric(results, "m0", "macro_average", "common")
    assert (mean["value"], mean["n"]) == (0.5, 1)


def test_no_score_is_advised_that_does_not_exist(root):
    listed = bank(root, [item for item in items(60) if len(item["answer"]) == 1])
    write_jsonl(root / "train" / "a.jsonl", listed)
    write_jsonl(root / "few.jsonl", listed[:5])
    (root / "train" / "README.md").touch()
    replies = [{"id": item["id"], "output": "A"} for item in listed]
    recorded(root, "crammed", replies, 'training_data = "train"')
    recorded(root, "sampled", replies, 'training_data = "few.jsonl"\nprecision = 15')
    recorded(root, "tuned", replies, 'training_data = "few.jsonl"')
    crammed, sampled, tuned = overlap_warnings(publish(root))
    assert ["Go by" in warning for warning in (crammed, sampled, tuned)] == [False, False, True]
    assert ("No item is left" in crammed, "remove `precision`" in sampled) == (True, True)


def test_seen_against_unseen_beside_the_other_models(root):
    listed = [item for item in items(21) if len(item["answer"]) == 1]
    bank(root, listed)
    prose = [
        f"{item['question']}{item['options']['ABCDE'.index(item['answer'])]}。这是私有的训练文本" for item in listed[:5]
    ]
    write_jsonl(root / "train.jsonl", [{"text": text} for text in ["无关的内容", *prose]])
    for key, known, data in (
        ("tuned", 8, "train.jsonl"),
        ("base", 2, None),
        ("lost", 20, ["train.jsonl", "gone.jsonl"]),
    ):
        rows = [{"id": item["id"], "output": item["answer"] if at < known else "无"} for at, item in enumerate(listed)]
        recorded(root, key, rows, f"training_data = {json.dumps(data)}" if data else "")
    results = publish(root)
    own = [metric(results, "tuned", slice_=name) for name in ("seen", "unseen")]
    assert [(number["value"], number["n"]) for number in own] == [(1, 5), (0.2, 15)]
    assert metric(results, "tuned", "seen_gap", "seen")["value"] == pytest.approx(0.8)
    assert metric(results, "base", "seen_gap", "seen_by=tuned")["value"] == pytest.approx(0.4)
    assert metric(results, "lost", slice_="unseen") is metric(results, "base", slice_="unseen") is None
    assert sorted(hit["line"] for hit in trace(results, own[0]["metric_id"])["overlaps"]) == [2, 3, 4, 5, 6]
    finding = overlap(boards(results)[0], results).finding
    assert "What lost has seen cannot be told" in finding
    assert "holds 5 of the 20 items. Seen minus unseen, its score differs by +80.0 points" in finding
    assert (verify(results).ok, "私有".encode() in results.path.read_bytes()) == (True, False)
