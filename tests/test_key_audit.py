"""Wrong keys are ranked and alarmed, sound ones are not, and no opinion changes a score."""

from dataclasses import replace

import numpy as np
import pytest

from cabinet import drawer, key_of
from key_audit import alarm_outcomes, audited, real_ballots, share_ranked_high
from support import bank, items, metric, publish, recorded
from tcmqa.core.project import Project
from tcmqa.evaluation.audit.audit_stage import audit
from tcmqa.evaluation.audit.ballots import Ballots, Speaker
from tcmqa.release.key_findings import key_verdict
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.review_desk import review_queue
from tcmqa.release.verification import verify
from tcmqa.web.report.audit_sections import item_quality, key_audit
from tcmqa.web.report.board import boards

MASKS = np.array([1, 2, 4, 8, 16])


def simulated(rng, size, skills=(0.8, 0.7, 0.6, 0.5, 0.2), ease=None):
    """Models that share each item's hardness, and a lure that they fall for together."""
    keys, lures = rng.choice(MASKS, size), rng.choice(MASKS, size)
    ease = rng.normal(0, 0.15, size) + (0 if ease is None else ease)
    guesses = [np.where(rng.random(size) < 0.4, lures, rng.choice(MASKS, size)) for _ in skills]
    answers = [
        np.where(rng.random(size) < (s - 0.2) / 0.8 + ease * (s > 0.2), keys, g)
        for s, g in zip(skills, guesses, strict=True)
    ]
    count = len(skills)
    return Ballots(
        [f"{at:05}" for at in range(size)],
        keys,
        np.full(size, 0.2),
        np.full(size, 5),
        [Speaker(f"m{at}", "tcmqa") for at in range(count)],
        np.arange(count),
        np.tile(np.arange(size), count),
        np.repeat(np.arange(count), size),
        np.concatenate(answers),
    )


def told(found):
    return [(int(alarm.document_id), alarm.kind, alarm.shift, alarm.is_whole_file) for alarm in found.alarms]


def test_sound_files_raise_no_alarm_however_their_hardness_differs():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        ballots = simulated(rng, 1200, ease=np.repeat(rng.uniform(-0.25, 0.25, 8), 150))
        assert not audited(ballots, ballots.keys, 150).alarms, seed


@pytest.mark.parametrize("seed", range(3))
def test_each_kind_of_bad_key(seed):
    rng = np.random.default_rng(seed)
    ballots = simulated(rng, 1400)
    keys = ballots.keys.copy()
    keys[:200] = np.roll(keys[:200], 2)
    keys[200:400] = rng.choice(MASKS, 200)
    keys[500:600] = np.roll(keys[500:600], -1)
    keys[600:800] = np.where(keys[600:800] == 16, 1, 2 * keys[600:800])
    found = audited(ballots, keys, 200)
    assert told(found) == [
        (0, "shifted", 2, True),
        (1, "foreign", None, True),
        (2, "shifted", -1, False),
        (3, "shifted", None, True),
    ]
    assert (abs(found.alarms[2].first_line - 101) < 6, found.alarms[2].last_line > 185) == (True, True)
    assert "one letter too late" in found.alarms[3].detail


@pytest.mark.parametrize("skills", [(0.9, 0.9), (0.9, 0.9, 0.2, 0.2, 0.2), (0.22,) * 6])
def test_with_too_few_able_models_nothing_is_told(skills):
    ballots = simulated(np.random.default_rng(0), 600, skills)
    found = audited(ballots, np.concatenate([np.roll(ballots.keys[:100], 1), ballots.keys[100:]]), 100)
    assert (found.suspects, found.alarms) == ([], [])


def test_variants_and_copies_of_a_model_are_one_voice():
    three = simulated(np.random.default_rng(0), 500, (0.7, 0.65, 0.6))
    assert audited(three, three.keys, 100).suspects
    assert not audited(replace(three, voices=np.array([0, 0, 2])), three.keys, 100).suspects
    copied = replace(three, answers=np.concatenate([three.answers[:1000], three.answers[:500]]))
    found = audited(copied, three.keys, 100)
    assert ([voice.voice for voice in found.voices], found.suspects) == (["m0", "m1", "m0"], [])


@pytest.mark.slow
def test_on_eight_real_models(data, root):
    ballots, order = real_ballots(root)
    for seed in range(12):
        found = alarm_outcomes(ballots, order, (125, 250)[seed // 6], seed)
        assert found == {"false": 0, "shifted": 1, "named": 1, "foreign": 1}, seed
    assert 0.65 < np.mean([share_ranked_high(ballots, seed) for seed in range(20)]) < 0.8


def test_through_a_run(root):
    listed = [item for item in items(200) if len(item["answer"]) == 1][:180]
    bank(root, [listed[0] | {"answer": "E" if listed[0]["answer"] != "E" else "A"}, *listed[1:120]], "sound.jsonl")
    bank(root, [item | {"answer": listed[119 + at]["answer"]} for at, item in enumerate(listed[120:])], "slipped.jsonl")
    rng = np.random.default_rng(0)
    for key, skill in {"best": 0.95, "good": 0.85, "fair": 0.7, "tuned": 0.7}.items():
        said = [
            item["answer"] if at == 0 or rng.random() < skill else rng.choice(list("ABCD"))
            for at, item in enumerate(listed)
        ]
        name = 'name = "lab/Fair-7B' + {"fair": '"', "tuned": '-AWQ"'}[key] if skill == 0.7 else ""
        recorded(
            root, key, [{"id": item["id"], "output": str(text)} for item, text in zip(listed, said, strict=True)], name
        )
    results = publish(root)
    (alarm,) = results.rows("FROM alarms JOIN documents USING (document_id)")
    assert (alarm["path"], alarm["kind"], alarm["shift"]) == ("slipped.jsonl", "shifted", 1)
    assert audit(Project(root)).violations["no_key_raises_an_alarm"] == [f"slipped.jsonl: {alarm['detail']}"]
    assert any(warning.startswith("Key alarm: slipped.jsonl") for warning in model_warnings(results))
    assert results.value("SELECT voice FROM voices WHERE speaker = 'tuned'") == "fair"
    assert results.value("SELECT list(rank ORDER BY rank) FROM suspects") == list(range(1, 181))
    queue = review_queue(Project(root), results)
    assert [(entry["line"], entry["why"]) for entry in queue if entry["path"] == "sound.jsonl"] == [
        (1, f"3 of 3 able voices choose {listed[0]['answer']}")
    ]
    everything, cleaned = (metric(results, "best", slice_=name) for name in ("all", "unsuspected"))
    assert (everything["n"], cleaned["n"], cleaned["value"] > 0.9 > everything["value"]) == (180, 119, True)
    assert verify(results).ok
    board = boards(results)[0]
    assert key_audit(board, results).finding.startswith("One file or stretch raises an alarm")
    assert "true gap of about" in item_quality(board, results).finding

    right = results.arrow("SELECT accuracy FROM scores ORDER BY item_id, model")["accuracy"].to_numpy().reshape(180, 4)
    totals, quality = right.sum(axis=0), results.rows("FROM item_quality ORDER BY item_id")
    alpha = 180 / 179 * (1 - right.var(axis=1).sum() / totals.var())
    assert results.value("SELECT value FROM corpus_metrics WHERE metric = 'reliability'") == pytest.approx(alpha)
    query = "SELECT item_id, string_agg(reading || answer) AS said FROM scores JOIN items USING (item_id) GROUP BY ALL"
    chosen = {row["item_id"]: row["said"] for row in results.rows(query)}
    for own, row in zip(right, quality, strict=True):
        expected = pytest.approx(np.corrcoef(own, totals - own)[0, 1], abs=1e-8) if own.std() else None
        assert (row["difficulty"], row["discrimination"]) == (1 - own.mean(), expected)
        assert set(row["unchosen"]) == set("ABCDE") - set(chosen[row["item_id"]])


def test_a_task_that_is_wholly_under_alarm_is_left_out_of_the_unsuspected_mean(root):
    bank(root, [drawer(at, task="sound") for at in range(100)])
    bank(root, [drawer(at, task="slipped", answer=key_of(at + 1)) for at in range(100, 140)], "slipped.jsonl")
    for model in range(3):
        said = [{"id": f"d{at}", "output": key_of(at + 2 * (at % 10 == model))} for at in range(140)]
        recorded(root, f"m{model}", said)
    results = publish(root)
    mean = metric(results, "m0", "macro_average", "unsuspected")
    assert (mean["value"], mean["n"], metric(results, "m0", "rank_change", "unsuspected")) == (0.9, 1, None)
    finding = key_audit(boards(results)[0], results).finding
    assert ("over 1 of the 2 tasks" in finding, "change place" in finding) == (True, False)


def test_one_model_is_said_to_be_too_few(root):
    recorded(root, "m", [{"id": item["id"], "output": item["answer"]} for item in bank(root, items(8))])
    assert key_verdict(publish(root)).startswith("Nothing can be told")
