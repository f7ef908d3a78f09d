"""Logs that the real tools wrote (see make_peer_logs.py) score as those tools scored them."""

import json
import shutil
import zipfile

import pytest

from make_peer_logs import ARCHIVE, ITEMS, SINGLE
from support import bank, configure, metric, publish_despite_failures, write_jsonl
from tcmqa.evaluation.predictions.peer_logs.archives import member_bytes
from tcmqa.release.verification import verify

# Replies such as "ANSWER: B" need the careful reading.
CAREFUL = ("inspect", "evalscope")
LM_EVAL = {
    "generate": ("lm_eval/generate", "exact_match,raw"),
    "shots": ("lm_eval/shots", "exact_match,none"),
    "tcmqa": ("lm_eval/exported", "acc,none"),
    **{
        task: (f"lm_eval/likelihood/mixed/samples_{task}_2*", "acc,none")
        for task in ("letters", "backwards", "texts", "tcmqa_logprob")
    },
}
INSPECT = ["plain", "json", "epochs", "errors", "shuffled", "dealt", "prompted"]
EVALSCOPE = ["plain", "errors", "shots", "multi", "repeats"]
OPENCOMPASS = {"turns": "gen", "shots": "gen", "text": "gen", "ppl": "ppl", "ppl-texts": "ppl", "exam": "repeats"}
PATHS = {
    **{f"lm-{task}": path for task, (path, _) in LM_EVAL.items()},
    **{f"inspect-{name}": f"inspect/{name}" for name in (*INSPECT, "cancelled")},
    **{f"es-{name}": f"evalscope/{name}" for name in (*EVALSCOPE, "flaky")},
    **{f"es0-{name}": f"evalscope_0/{name}" for name in ("plain", "errors")},
    **{f"oc-{name}": f"opencompass/{run}/*/*/*/{name}.json" for name, run in OPENCOMPASS.items()},
    "oc-exam": "opencompass/repeats",
    "oc-thinker": "opencompass/thinker",
    "oc-stopped": "opencompass/stopped",
    "oc-results": "opencompass/repeats/*/results",
    "oc-ppl-results": "opencompass/ppl/*/results/mixed/ppl.json",
    "es-reviews": "evalscope/repeats/*/reviews",
    "es0-reviews": "evalscope_0/plain/*/reviews",
    "lm-repeats": "lm_eval/repeats",
    "lm-perfect": "lm_eval/likelihood/perfect",
    "lm-both": ["lm_eval/likelihood/mixed/samples_tcmqa_logprob_*", "lm_eval/exported"],
    "two-models": "lm_eval/likelihood",
    "two-tasks": "opencompass/gen",
    "two-runs": ["inspect/plain", "inspect/dealt"],
    "two-samples": ["inspect/plain", "inspect/dealt"],
    "lm-summary": "lm_eval/generate/*/results_*",
    "es-summary": "evalscope/plain/*/reports",
    "oc-summary": "opencompass/gen/*/summary",
    "cut-short": "cut.eval",
}


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    shutil.unpack_archive(ARCHIVE, folder)
    (folder / "cut.eval").write_bytes(only(folder, "inspect/plain/*").read_bytes()[:9000])
    return folder


@pytest.fixture(scope="module")
def published(logs):
    bank(logs, ITEMS)
    config = '[scoring]\nresamples = 100\n[protocols.twice]\nbase = "reasoning"\nsamples = 2\n'
    for key, path in PATHS.items():
        protocol = "twice" if key == "two-samples" else "reasoning" if str(path).startswith(CAREFUL) else "tcmqa"
        config += f'[models.{key}]\npath = {json.dumps(path)}\nprotocols = ["{protocol}"]\n'
    configure(logs, config)
    return publish_despite_failures(logs)


@pytest.fixture
def results(published):
    return published[0]


def mean(results, model):
    return results.value("SELECT avg(accuracy) FROM scores WHERE model = ?", model)


def status(results, model):
    return results.value("SELECT status FROM models WHERE model = ?", model)


def problems(results, model):
    return results.value("SELECT list(DISTINCT kind ORDER BY kind) FROM problems WHERE model = ?", model) or []


def distinct(results, model, column):
    return results.value(f"SELECT list(DISTINCT {column} ORDER BY {column}) FROM predictions WHERE model = ?", model)


def read_json(path):
    return json.loads(path.read_bytes())


def inspect_log(path):
    """As one object, whichever format it has."""
    if path.suffix == ".json":
        return read_json(path)
    with zipfile.ZipFile(path) as archive:
        parts = {member.filename: json.loads(member_bytes(archive, member)) for member in archive.infolist()}
    return parts["header.json"] | {"samples": [part for name, part in parts.items() if name.startswith("samples/")]}


@pytest.mark.parametrize("task", LM_EVAL)
def test_lm_eval(logs, results, task):
    path, measure = LM_EVAL[task]
    theirs = read_json(only(logs / "lm_eval" / path.split("/")[1], "mixed/results_*"))["results"][task]
    assert 0 < mean(results, f"lm-{task}") == pytest.approx(theirs[measure]) != 1
    assert results.value("SELECT count(*) FROM predictions WHERE model = ?", f"lm-{task}") == theirs["sample_len"]
    assert problems(results, f"lm-{task}") == []


@pytest.mark.parametrize("name", INSPECT)
def test_inspect(logs, results, name):
    theirs = inspect_log(only(logs, f"inspect/{name}/*"))["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert 0 < mean(results, f"inspect-{name}") == pytest.approx(theirs) != 1
    assert status(results, f"inspect-{name}") == ("partial" if name == "errors" else "complete")


@pytest.mark.parametrize(
    ("model", "run"),
    [
        *((f"es-{name}", f"evalscope/{name}") for name in EVALSCOPE),
        *((f"es0-{name}", f"evalscope_0/{name}") for name in ("plain", "errors")),
        ("es-reviews", "evalscope/repeats"),
        ("es0-reviews", "evalscope_0/plain"),
    ],
)
def test_evalscope(logs, results, model, run):
    theirs = read_json(only(logs / run, "*/reports/*/*.json"))["metrics"][0]["score"]
    assert 0 < mean(results, model) == pytest.approx(theirs, abs=1e-4) != 1
    assert problems(results, model) == []


@pytest.mark.parametrize(
    ("model", "name"),
    [*((f"oc-{name}", name) for name in OPENCOMPASS), ("oc-results", "exam"), ("oc-ppl-results", "ppl")],
)
def test_opencompass(logs, results, model, name):
    theirs = next(iter(read_json(only(logs, f"opencompass/{OPENCOMPASS[name]}/*/results/*/{name}.json")).values()))
    assert 0 < mean(results, model) == pytest.approx(theirs / 100) != 1


def test_only_the_likelihoods_of_bare_letters_are_first_tokens(results):
    assert mean(results, "lm-perfect") == 1
    for model in ("lm-letters", "lm-backwards", "lm-tcmqa_logprob"):
        assert results.value("SELECT bool_and(accuracy = accuracy_logprob) FROM scores WHERE model = ?", model)
    assert [distinct(results, model, "letter_logprobs") for model in ("lm-texts", "oc-ppl")] == [[None], [None]]
    assert metric(results, "inspect-prompted", "accuracy_logprob", "single")["n"] == len(SINGLE)


def test_generated_replies_count_before_the_likeliest_options(results):
    assert distinct(results, "lm-both", "shard") == distinct(results, "lm-tcmqa", "shard")
    assert problems(results, "lm-both") == ["another run", "repeated"]


@pytest.mark.parametrize("model", ["lm-repeats", "inspect-epochs", "es-repeats", "es-reviews", "oc-exam", "oc-results"])
def test_repeats_are_samples(results, model):
    assert (distinct(results, model, "sample"), distinct(results, model, "samples")) == ([0, 1, 2], [3])
    assert mean(results, model) == pytest.approx(2 / 3)  # the server is wrong on one turn of three


def test_failed_requests_are_not_scored(results):
    scored = dict(map(dict.values, results.rows("SELECT model, count(*) FROM scores GROUP BY model")))
    expected = {"inspect-errors": 7, "inspect-cancelled": 4, "es-errors": 5, "es-flaky": 5, "oc-stopped": 3}
    assert {model: scored[model] for model in expected} == expected
    assert problems(results, "inspect-cancelled") == ["remark", "unreadable"]
    assert problems(results, "oc-stopped") == ["remark"]


def test_thoughts_and_tokens_are_carried_over(results):
    for model in ("inspect-json", "es-shots", "oc-thinker"):
        assert distinct(results, model, "reasoning") == ["先看 A，再看 B、C、D 和 E。"]
    assert mean(results, "oc-thinker") == mean(results, "oc-turns")
    for model in ("inspect-plain", "es-plain", "es0-plain"):
        assert (distinct(results, model, "input_tokens"), distinct(results, model, "output_tokens")) == ([50], [3])


def test_what_must_not_be_mixed_or_holds_no_reply_is_an_error(published):
    results, failures = published
    expected = {
        "two-models": "those of 2 models",
        "two-tasks": "different runs or tasks",
        "two-runs": "different runs or tasks",
        "lm-summary": "results_",
        "es-summary": "general_mcq.json",
        "oc-summary": "no column holds the replies",
        "cut-short": "not a whole Inspect log",
    }
    assert failures.keys() == expected.keys()
    assert [key for key, words in expected.items() if words not in failures[key]] == []
    assert (distinct(results, "two-samples", "sample"), problems(results, "two-samples")) == ([0, 1], ["another run"])


def test_a_release_of_logs_verifies(results):
    assert verify(results).ok


def test_edited_logs(logs, root):
    """What the loopback server did not bring about."""
    bank(root, ITEMS[1:])
    shuffled = inspect_log(only(logs, "inspect/shuffled/*"))
    for sample in shuffled["samples"]:
        del sample["events"]
    (root / "no-events.json").write_text(json.dumps(shuffled))
    ended = inspect_log(only(logs, "inspect/json/*"))
    for sample, reason in zip(ended["samples"][1:], ["max_tokens", "content_filter", "model_length"], strict=False):
        output = next(event["output"] for event in sample["events"] if event["event"] == "model")
        output["choices"][0]["stop_reason"], output["usage"] = reason, None
    (root / "ended.json").write_text(json.dumps(ended))
    shutil.copy(only(logs, "opencompass/gen/*/predictions/*/text.json"), root / "examples.json")
    rows = list(map(json.loads, only(logs, "lm_eval/likelihood/perfect/samples_*").read_text("utf-8").splitlines()))
    for row in rows:
        row["arguments"] = [list(request.values()) for request in row["arguments"].values()]
        row["resps"] = [[[float(score), False]] for ((score, _),) in row["resps"]]
    write_jsonl(root / "early.json", rows)
    keys = ("no-events", "ended", "examples", "early")
    configure(root, "".join(f'[models.{key}]\npath = "{key}.json"\nprotocols = ["reasoning"]\n' for key in keys))
    results, failures = publish_despite_failures(root)
    theirs = [sample["scores"]["choice"]["value"] == "C" for sample in shuffled["samples"] if sample["id"] != 1]
    assert (failures, mean(results, "no-events")) == ({}, pytest.approx(sum(theirs) / len(theirs)))
    assert {"length", "refused", "too_long"} - set(distinct(results, "ended", "finish")) == set()
    # Its first question is no item here, though one of its examples is.
    assert results.rows("SELECT line, kind FROM problems WHERE model = 'examples'") == [{"line": 2, "kind": "unknown"}]
    assert mean(results, "early") == 1
