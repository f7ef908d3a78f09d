"""What was pinned is recovered from the last release, or the run refuses."""

import shutil

import duckdb
import pytest

from cabinet import cabinet, drawer, id_of, score
from support import bank, publish, recorded, released
from tcmqa.core.project import Project
from tcmqa.errors import StorageError
from tcmqa.evaluation.scores.hard_subsets import forget_hard_subsets
from tcmqa.inference.model_pins import pinned_model
from tcmqa.release.review_desk import decide

HARD = "SELECT list(item_id ORDER BY item_id) FROM slices WHERE slice = 'hard'"


@pytest.fixture
def shuffled_later(root):
    """Replies under our ids, and then copies in another order whose file sorts first."""
    listed = cabinet(root)
    results = publish(root)
    recorded(root, "m", [{"id": id_of(results, at), "output": item["answer"]} for at, item in enumerate(listed)])
    turned = [
        drawer(at, id=f"t{at}", options=[*item["options"][1:], item["options"][0]], answer="EABCD"[at % 5])
        for at, item in enumerate(listed)
    ]
    bank(root, turned, "a.jsonl")
    assert score(root, "m") == 1


@pytest.mark.parametrize("lost", [["pins"], ["pins", ".tcmqa"]])
def test_option_orders_are_recovered(root, shuffled_later, lost):
    decide(Project(root), publish(root), "d1", "correct", "Misread", question="第一格里是", options={"A": "人参"})
    assert score(root, "m") == 1
    for name in lost:
        shutil.rmtree(root / name)
    assert score(root, "m") == 1


def test_with_no_release_to_recover_from_the_run_refuses(root, shuffled_later):
    for name in ("pins", "results"):
        shutil.rmtree(root / name)
    with pytest.raises(StorageError, match="pins/ is missing"):
        publish(root)


def test_a_models_revision_is_recovered_without_the_hub(root):
    (root / "tcmqa.toml").write_text('[models.m]\nname = "lab/model"\n')
    with duckdb.connect(str(released(root).path)) as db:
        db.execute("UPDATE models SET engine = 'vllm', dtype = 'bfloat16', revision = 'abc'")
    handle = pinned_model(Project(root), "m", Project(root).config.models["m"]).handle
    assert (handle.engine, handle.dtype, handle.revision) == ("vllm", "bfloat16", "abc")
    shutil.rmtree(root / "pins")
    (root / "tcmqa.toml").write_text('[models.m]\nname = "lab/another"\n')
    assert pinned_model(Project(root), "m", Project(root).config.models["m"]) is None


def test_a_hard_subset_is_marked_on_its_items_and_recovered_until_rebuilt(root):
    listed = cabinet(root)
    (root / "tcmqa.toml").write_text("[hard]\nsize = 3\n")

    def wrong_on(key, numbers):
        recorded(
            root, key, [{"id": i["id"], "output": "" if n in numbers else i["answer"]} for n, i in enumerate(listed)]
        )

    wrong_on("one", {0, 1, 2})
    wrong_on("two", {0, 1})
    results = publish(root)
    chosen = results.value(HARD)
    assert results.value("SELECT list(item_id ORDER BY item_id) FROM items WHERE hard") == chosen
    assert chosen == sorted(id_of(results, number) for number in (0, 1, 2))
    wrong_on("three", {7, 8, 9})
    wrong_on("four", {7, 8, 9})
    shutil.rmtree(root / "pins")
    assert publish(root).value(HARD) == chosen
    forget_hard_subsets(Project(root))
    assert publish(root).value(HARD) != chosen
