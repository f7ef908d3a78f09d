"""The stage `overlaps`, its place in a release, and `tcmqa overlap`."""

import json
import os

import pytest
from typer.testing import CliRunner

from overlap_support import CHOICES, FILLER, ITEMS, asked
from support import bank, configure, publish, recorded, write_jsonl
from tcmqa.cli import app
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.evaluation.overlap import overlap_stage
from tcmqa.evaluation.overlap.overlap_stage import overlaps
from tcmqa.evaluation.overlap.surveys import survey
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.release.named_releases import keep_release
from tcmqa.release.results import Results
from tcmqa.release.training_hashes import check_training_files
from tcmqa.release.verification import verify
from tcmqa_schemas.overlaps import Overlap, TrainingFile


@pytest.fixture
def root(root):
    rows = [{"id": i.item_id, "question": i.question, "options": i.options, "answer": i.answer} for i in CHOICES]
    bank(root, rows)
    write_jsonl(root / "train" / "a.jsonl", [{"text": FILLER}, asked("long"), {"text": ITEMS["yin"].question}])
    return root


def trained(root, **models):
    entry = '[models.{}]\npath = "replies.jsonl"\ntraining_data = {}\n'
    configure(root, "".join(entry.format(key, json.dumps(data)) for key, data in models.items()))
    return overlaps(Project(root))


@pytest.fixture
def scans(monkeypatch):
    names, scan_file = [], overlap_stage.scan_file
    monkeypatch.setattr(overlap_stage, "scan_file", lambda *given: names.append(given[2]) or scan_file(*given))
    return names


def test_a_file_is_scanned_once_and_again_only_when_it_changes(root, scans):
    path = root / "train" / "a.jsonl"
    assert trained(root, plain=[]).count(TrainingFile) == 0
    built = trained(root, one="train", two=["train/*.jsonl", str(path)])
    assert built.columns(Overlap, "model", "path", "line") == [(key, "train/a.jsonl", 2) for key in ("one", "two")]
    item_id = built.rows(Overlap)[0].item_id
    (root / "decisions.toml").write_text(f'[[decision]]\nitem = "{item_id}"\naction = "exclude"\nreason = "test"\n')
    path.touch()
    assert trained(root, three="train/a.jsonl").count(Overlap) == 1
    assert scans == ["train/a.jsonl"]

    before = path.stat()
    path.write_bytes(path.read_bytes().replace("麻黄汤".encode(), "桂枝汤".encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert overlaps.found(Project(root)) is None
    assert overlaps(Project(root)).count(Overlap) == 0


def test_bad_files_are_named_and_fail_nothing_else(root):
    (root / "train" / "README.md").write_text("About this data set")
    (root / "train" / "empty.txt").touch()
    (root / "nothing").mkdir()
    built = trained(root, m=["train", "gone/*.json", "nothing"])
    statuses = {"gone/*.json": "missing", "nothing": "missing", "train/a.jsonl": "ok", "train/empty.txt": "empty"}
    assert dict(built.columns(TrainingFile, "path", "status")) == statuses | {"train/README.md": "skipped"}
    assert len(built.violations["every_training_file_was_read"]) == 3
    assert built.count(Overlap) == 1


def test_a_folders_data_is_read_whatever_its_name_and_the_rest_has_a_reason(root):
    read = ["license_exam.jsonl", "readme_questions.txt", "licence.json", ".hidden/a.jsonl"]
    for name in (*read, "LICENSE", ".git/objects/a", ".DS_Store"):
        write_jsonl(root / "train" / name, [asked("short")])
    files = trained(root, m="train").rows(TrainingFile)
    assert {file.path for file in files if file.items} == {f"train/{name}" for name in (*read, "a.jsonl")}
    skipped = {file.path for file in files if file.status == "skipped" and file.reason}
    assert skipped == {"train/LICENSE", "train/.git", "train/.DS_Store"}
    assert all(file.is_sound for file in survey(Project(root), [str(root / "train")]).files)
    named = trained(root, m=["train", "train/LICENSE"]).columns(TrainingFile, "path", "status")
    assert dict(named)["train/LICENSE"] == "ok"


def test_a_file_that_changes_while_it_is_read_is_not_cached(root, monkeypatch):
    scan_file = overlap_stage.scan_file

    def growing(path, *more):
        path.write_bytes(path.read_bytes() + b"\n")
        return scan_file(path, *more)

    with monkeypatch.context() as patch:
        patch.setattr(overlap_stage, "scan_file", growing)
        assert "changed while" in trained(root, m="train").rows(TrainingFile)[0].reason
    assert overlaps(Project(root)).rows(TrainingFile)[0].status == "ok"


def test_a_release_has_places_and_hashes_but_no_text_or_outside_path(root, tmp_path):
    outside = [tmp_path / "secret-folder" / name / "b.jsonl" for name in "xy"]
    for path in outside:
        write_jsonl(path, [asked("short") | {"note": f"private-{path.parent.name}"}])
    data = ["train", str(tmp_path / "secret-folder"), str(tmp_path / "secret-folder" / "gone.json")]
    recorded(
        root, "m", [{"id": item.item_id, "output": "A"} for item in CHOICES], f"training_data = {json.dumps(data)}"
    )
    results = publish(root)
    found = results.rows('SELECT path, line FROM "overlaps" ORDER BY ALL')
    assert [tuple(row.values()) for row in found] == [("train/a.jsonl", 2), ("…/2/b.jsonl", 1), ("…/b.jsonl", 1)]
    tables = [row["table_name"] for row in results.rows("FROM duckdb_tables() WHERE database_name = 'opened'")]
    everything = str([results.rows(f'FROM "{name}"') for name in tables])
    assert not any(text in everything for text in ("secret-folder", "private-", FILLER))
    assert check_training_files(results) == (3, [])

    keep_release(results, "v1", lambda results, folder: None)
    outside[0].write_text("changed")
    (root / "train" / "a.jsonl").unlink()
    changed = "the training file …/b.jsonl has changed"
    assert verify(results).differences == ["the training file train/a.jsonl is missing", changed]
    assert check_training_files(Results(root, "v1")) == (2, [changed])


def test_changing_training_data_asks_no_model_again(root, server):
    entry = f'[models.m]\nname = "m"\nbase_url = "{server.url}"\n'
    configure(root, entry)
    predict(Project(root), "m")
    before, requests = predictions(Project(root), "m"), len(server.requests)
    configure(root, entry + 'training_data = "train"\n')
    predict(Project(root), "m")
    assert len(server.requests) == requests >= len(CHOICES)
    assert predictions(Project(root), "m").fingerprint == before.fingerprint


def test_the_command_goes_on_past_a_bad_file(root, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    (root / "bad.json").write_text('[{"a": "b"}, oops]')
    call = ["overlap", "--project", str(root), "bad.json", "gone.txt", "train"]
    done = CliRunner().invoke(app, [*call, "--json", "--clean", str(tmp_path / "clean")])
    found = json.loads(done.stdout)
    assert done.exit_code == 1
    assert [(file["status"], file["removed"]) for file in found["files"]] == [("damaged", 0), ("missing", 0), ("ok", 1)]
    assert [(hit["line"], hit["kind"]) for hit in found["hits"]] == [(2, "question_and_answer"), (3, "question_only")]
    assert "bad.json: its JSON cannot be read past line 1" in done.stderr
    assert [path.name for path in (tmp_path / "clean").rglob("*.json*")] == ["a.jsonl"]
    shown = CliRunner().invoke(app, call).stdout
    assert "train/a.jsonl:2" in shown
    assert f"1 of {len(CHOICES)} items stand there with their answers; 2 of the files" in shown


def test_a_clean_copy_replaces_nothing(root, tmp_path):
    files = [str(root / "train" / "a.jsonl")]
    (tmp_path / "link").symlink_to(root / "train")
    assert survey(Project(root), files, tmp_path / "clean", strict=True).files[0].removed == 2
    refused = {
        "sources/x": "under sources/",
        "train": "would replace",
        "../link": "would replace",
        "../clean": "exists",
    }
    for folder, says in refused.items():
        with pytest.raises(UsageError, match=says):
            survey(Project(root), files, root / folder)
