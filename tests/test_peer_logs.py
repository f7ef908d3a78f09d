"""Logs that the real tools wrote (see make_peer_logs.py) score as those tools scored them."""

import json
import shutil
import zipfile

import pytest

from make_peer_logs import ARCHIVE, ITEMS, SINGLE
from recorded_models import scored
from support import bank, write_jsonl
from tcmqa.core import limits
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.peer_logs.archives import member_bytes

CAREFUL = ["reasoning"]  # for replies such as "ANSWER: B"
THOUGHT = "先看 A，再看 B、C、D 和 E。"


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A project with the items, and every tool's output folders."""
    folder = tmp_path_factory.mktemp("logs")
    shutil.unpack_archive(ARCHIVE, folder)
    bank(folder, ITEMS)
    return folder


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def read_json(path):
    return json.loads(path.read_bytes())


def read_jsonl(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def inspect_log(logs, name):
    """As one object, whichever format it has."""
    path = only(logs, f"inspect/{name}/*")
    if path.suffix == ".json":
        return read_json(path)
    with zipfile.ZipFile(path) as archive:
        parts = {member.filename: json.loads(member_bytes(archive, member)) for member in archive.infolist()}
    return parts["header.json"] | {"samples": [part for name, part in parts.items() if name.startswith("samples/")]}


def has_three_samples(ours):
    return (ours.distinct("sample"), ours.distinct("samples"), ours.missing % 3) == ([0, 1, 2], [3], 0)


@pytest.mark.parametrize(
    ("run", "task", "measure"),
    [
        ("generate", "generate", "exact_match,raw"),
        ("shots", "shots", "exact_match,none"),
        ("exported", "tcmqa", "acc,none"),
    ],
)
def test_lm_eval_generation(logs, run, task, measure):
    theirs = read_json(only(logs, f"lm_eval/{run}/*/results_*"))["results"][task][measure]
    ours = scored(logs, f"lm_eval/{run}")
    assert (ours.accuracy, len(ours.replies), ours.problems) == (pytest.approx(theirs), len(ITEMS), [])


@pytest.mark.parametrize("task", ["letters", "backwards", "tcmqa_logprob", "texts"])
def test_lm_eval_log_likelihood(logs, task):
    theirs = read_json(only(logs, "lm_eval/likelihood/mixed/results_*"))["results"][task]["acc,none"]
    ours = scored(logs, f"lm_eval/likelihood/mixed/samples_{task}_2*")
    assert (ours.accuracy, len(ours.replies), ours.problems) == (pytest.approx(theirs), len(SINGLE), [])
    assert json.loads(*ours.setups["tcmqa"])["library"] == "lm-eval log-likelihood"
    by_first_token = [score.get("accuracy_logprob") for score in ours.scores]
    assert by_first_token == [None if task == "texts" else score["accuracy"] for score in ours.scores]


def test_a_perfect_model_by_log_likelihood(logs):
    assert scored(logs, "lm_eval/likelihood/perfect").accuracy == 1
    rows = read_jsonl(only(logs, "lm_eval/likelihood/perfect/samples_*"))
    for row in rows:  # as versions before 0.4.3 wrote them
        row["arguments"] = [list(request.values()) for request in row["arguments"].values()]
        row["resps"] = [[[float(score), False]] for ((score, _),) in row["resps"]]
    rows[0]["resps"][2][0][0] = float("nan")
    (logs / "early.jsonl").write_text(json.dumps(rows, indent=2))
    ours = scored(logs, "early.jsonl")
    assert (ours.accuracy, len(ours.scores), ours.kinds) == (1, len(SINGLE) - 1, ["unreadable"])


def test_lm_eval_repeats_are_averaged_where_it_takes_the_first(logs):
    theirs = read_json(only(logs, "lm_eval/repeats/*/results_*"))["results"]["repeats"]["exact_match,none"]
    ours = scored(logs, "lm_eval/repeats")
    firsts = [score["sample_answers"].split()[0] == score["majority_answer"] for score in ours.scores]
    assert has_three_samples(ours)
    assert (ours.accuracy, sum(firsts) / len(firsts)) == pytest.approx((2 / 3, theirs))  # one turn in three is wrong


def test_generated_replies_count_before_the_likeliest_options(logs):
    both = scored(logs, ["lm_eval/likelihood/mixed/samples_tcmqa_logprob_*", "lm_eval/exported"])
    assert (both.replies, both.kinds) == (scored(logs, "lm_eval/exported").replies, ["another run", "repeated"])


@pytest.mark.parametrize("name", ["plain", "json", "epochs", "errors", "shuffled", "dealt", "prompted"])
def test_inspect(logs, name):
    theirs = inspect_log(logs, name)["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    ours = scored(logs, f"inspect/{name}", CAREFUL)
    assert (ours.accuracy, ours.missing) == (pytest.approx(theirs), 2 if name == "errors" else 0)
    assert (ours.distinct("input_tokens"), ours.distinct("output_tokens")) == ([50], [3])
    assert ours.distinct("reasoning") == [THOUGHT if name == "json" else None]
    assert has_three_samples(ours) == (name == "epochs")
    assert all(reply["letter_logprobs"] for reply in ours.replies) == (name == "prompted")


def test_a_shuffled_inspect_log_without_its_events(logs):
    log = inspect_log(logs, "shuffled")
    for sample in log["samples"]:
        del sample["events"]
    (logs / "no-events.json").write_text(json.dumps(log))
    theirs = log["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert scored(logs, "no-events.json", CAREFUL).accuracy == pytest.approx(theirs)


def test_why_an_inspect_reply_ended(logs):
    log = inspect_log(logs, "json")
    for sample, reason in zip(log["samples"], ["max_tokens", "content_filter", "model_length"], strict=False):
        output = next(event["output"] for event in sample["events"] if event["event"] == "model")
        output["choices"][0]["stop_reason"], output["usage"] = reason, None
    (logs / "ended.json").write_text(json.dumps(log))
    assert scored(logs, "ended.json", CAREFUL).distinct("finish") == ["length", "refused", "stop", "too_long"]


@pytest.mark.parametrize(
    "path",
    [
        *(f"evalscope/{name}" for name in ("plain", "errors", "shots", "multi", "repeats", "repeats/*/reviews")),
        *(f"evalscope_0/{name}" for name in ("plain", "errors", "plain/*/reviews")),
    ],
)
def test_evalscope(logs, path):
    theirs = read_json(only(logs / path.removesuffix("/*/reviews"), "*/reports/*/*.json"))["metrics"][0]
    ours = scored(logs, path, CAREFUL)
    assert (ours.accuracy, len(ours.replies)) == (pytest.approx(theirs["score"], abs=1e-4), theirs["num"])
    assert (ours.problems, has_three_samples(ours)) == ([], "repeats" in path)
    assert ours.distinct("reasoning") == [THOUGHT if "shots" in path else None]
    assert ours.distinct("input_tokens") == [None if path == "evalscope/repeats/*/reviews" else 50]


@pytest.mark.parametrize(
    ("path", "results"),
    [
        *((f"gen/*/*/*/{name}.json", f"gen/*/results/*/{name}.json") for name in ("turns", "shots", "text")),
        *((f"ppl/*/*/*/{name}.json", f"ppl/*/results/*/{name}.json") for name in ("ppl", "ppl-texts")),
        ("ppl/*/results/*/ppl.json", "ppl/*/results/*/ppl.json"),
        ("repeats", "repeats/*/results/*/*"),
        ("repeats/*/results", "repeats/*/results/*/*"),
        ("thinker", "gen/*/results/*/turns.json"),  # the same answers; its own scorer took the thought for one
    ],
)
def test_opencompass(logs, path, results):
    theirs = next(iter(read_json(only(logs / "opencompass", results)).values()))
    ours = scored(logs, f"opencompass/{path}")
    assert (ours.accuracy, has_three_samples(ours)) == (pytest.approx(theirs / 100), "repeats" in path)
    assert ours.kinds == (["remark"] if path == "repeats/*/results" else [])
    assert ours.distinct("letter_logprobs") == [None]


@pytest.mark.parametrize(
    ("path", "items", "missing", "kinds"),
    [
        ("inspect/cancelled", 4, 4, ["remark", "unreadable"]),
        ("evalscope/flaky", 5, 1 + 2 * 2, []),  # it drops a failed request, and was not asked the last two items
        ("opencompass/stopped", 3, 5, ["remark"]),
    ],
)
def test_failed_requests_are_missing(logs, path, items, missing, kinds):
    ours = scored(logs, path, CAREFUL)
    assert (len(ours.scores), ours.missing, ours.kinds) == (items, missing, kinds)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("lm_eval/likelihood", "those of 2 models"),
        ("opencompass/gen", "different runs or tasks"),
        (["inspect/plain", "inspect/dealt"], "different runs or tasks"),
        ("lm_eval/generate/*/results_*", "no list of records"),
        ("evalscope/plain/*/reports", "no column holds the replies"),
        ("opencompass/gen/*/summary", "no header"),
    ],
)
def test_logs_are_not_mixed_and_summaries_not_scored(logs, path, words):
    assert words in scored(logs, path).failure


def test_two_runs_may_be_a_protocols_samples(logs):
    ours = scored(logs, ["inspect/plain", "inspect/dealt"], ["two"], '[protocols.two]\nbase = "reasoning"\nsamples = 2')
    assert (ours.distinct("sample"), ours.missing, ours.kinds) == ([0, 1], 0, ["another run"])


def test_damaged_logs(logs):
    whole = only(logs, "inspect/plain/*").read_bytes()
    (logs / "cut.eval").write_bytes(whole[:9000])
    assert "not a whole Inspect log" in scored(logs, "cut.eval").failure
    (logs / "flipped.eval").write_bytes(whole[:3000] + bytes(20) + whole[3020:])
    assert "is damaged" in scored(logs, "flipped.eval").failure
    rows = read_jsonl(only(logs, "lm_eval/shots/*/samples_*"))
    write_jsonl(logs / "odd.jsonl", [rows[0] | {"resps": []}, rows[1] | {"resps": [[None]]}, *rows[2:]])
    ours = scored(logs, "odd.jsonl")
    assert (ours.missing, [problem.line for problem in ours.problems]) == (2, [1, 2])


@pytest.mark.parametrize("path", ["inspect/plain", "opencompass/gen"])
def test_a_log_over_the_limit_is_refused(logs, path, tmp_path, monkeypatch):
    unread = shutil.copytree(logs, tmp_path / "unread", ignore=shutil.ignore_patterns("replies", ".tcmqa", "results"))
    corpus(Project(unread))
    monkeypatch.setattr(limits, "JSON_BYTES", 100)
    assert "over the limit" in scored(unread, path).failure


def test_an_example_is_not_taken_for_a_question_that_is_no_item(logs, root):
    bank(root, ITEMS[:2])  # the examples of every prompt
    ours = scored(root, str(only(logs, "opencompass/gen/*/predictions/*/text.json")))
    assert [problem.kind for problem in ours.problems] == ["unknown"] * 6


def test_the_likeliest_option_is_no_reply_to_a_multi_answer_item(logs, root):
    bank(root, [SINGLE[0] | {"answer": "BC"}, *SINGLE[1:]])
    ours = scored(root, str(logs / "lm_eval/likelihood/perfect"))
    assert (ours.accuracy, ours.missing, ours.kinds) == (1, 1, ["unreadable"])
