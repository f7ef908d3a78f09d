"""A decision covers only what was known when it was made."""

import shutil

import pytest

from cabinet import drawer, id_of
from support import bank, publish, write_jsonl
from tcmqa.core.project import Project
from tcmqa.release.review_desk import decide, review_queue


def state(root):
    return tuple(publish(root).rows("SELECT status, answer FROM items")[0].values())


def by_command(root, action, **correction):
    decide(Project(root), publish(root), "d1", action, "Checked", **correction)


def by_hand(root, action, answer=None):
    entry = f'[[decision]]\nitem = "{id_of(publish(root), 1)}"\naction = "{action}"\nreason = "Checked"\n'
    (root / "decisions.toml").write_text(entry + (f'answer = "{answer}"\n' if answer else ""))


@pytest.fixture(autouse=True)
def flagged_with_key_b(root):
    bank(root, [drawer(1)])
    write_jsonl(
        root / "responses" / "r.jsonl", [{"practitioner": "p", "item": "d1", "source": "bank", "flagged": True}]
    )


@pytest.mark.parametrize("name", ["a.jsonl", "z.jsonl"])
@pytest.mark.parametrize("deciding", [by_command, by_hand])
def test_a_kept_item_that_gets_another_key_is_a_conflict(root, deciding, name):
    deciding(root, "keep")
    assert state(root) == ("kept", "B")
    bank(root, [drawer(1, answer="C")], name)
    assert state(root)[0] == "conflict"
    assert [entry["kind"] for entry in review_queue(Project(root), publish(root))] == ["conflict"]
    results = publish(root)
    decide(Project(root), results, "d1", "correct", "The later book is right", answer="C")
    assert review_queue(Project(root), results) == []
    assert state(root) == ("kept", "C")


@pytest.mark.parametrize("deciding", [by_command, by_hand])
def test_a_corrected_key_stands_until_a_copy_prints_a_new_one(root, deciding):
    deciding(root, "correct", answer="D")
    assert state(root) == ("kept", "D")
    shuffled = drawer(1)["options"][::-1]
    bank(root, [drawer(1, options=shuffled, answer="D"), drawer(1, answer="D")], "a.jsonl")  # the old key, and ours
    assert state(root) == ("kept", "D")
    bank(root, [drawer(1, answer="E")], "z.jsonl")
    assert state(root)[0] == "conflict"
    shutil.rmtree(root / "pins")
    assert state(root)[0] == "conflict"
    (root / "sources" / "z.jsonl").unlink()
    by_command(root, "correct", answer="D")
    assert state(root) == ("kept", "D")


@pytest.mark.parametrize("deciding", [by_command, by_hand])
def test_flags_count_again_when_the_key_that_was_kept_changes(root, deciding):
    deciding(root, "keep")
    assert state(root) == ("kept", "B")
    bank(root, [drawer(1, answer="C")])
    assert state(root) == ("flagged", "C")
    assert [entry["kind"] for entry in review_queue(Project(root), publish(root))] == ["flagged"]
