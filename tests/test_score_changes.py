"""`diff` splits a score's change into causes that add up to it."""

import random
from itertools import pairwise

import pytest

from cabinet import drawer, key_of
from support import bank, configure, publish, recorded, write_jsonl
from tcmqa.cli.diffs import show_comparison
from tcmqa.release.diff import compare


def replies(numbers, wrong):
    return [drawer(at) | {"id": None, "output": key_of(at + (at in wrong))} for at in numbers]


def test_each_cause_by_itself(root, capsys):
    bank(root, [drawer(at) for at in range(10)])
    recorded(root, "m", replies(range(12), {0, 1, 2, 3, 4, 10}))
    before = publish(root)
    bank(root, [drawer(2, answer=key_of(3)), *map(drawer, range(3, 12))])
    write_jsonl(root / "m.jsonl", replies(range(12), {2, 10}))
    found = compare(before, publish(root))
    (score,) = [row for row in found.numbers if (row["metric"], row["slice"]) == ("accuracy", "all")]
    assert score["split"] == pytest.approx(
        {"items removed": 5 / 8 - 5 / 10, "keys corrected": 1 / 8, "replies changed": 2 / 8, "items added": 0.9 - 1}
    )
    show_comparison(found, "a", "b", everything=False)
    assert "+40.00 +12.50 +12.50 +25.00 -10.00" in " ".join(capsys.readouterr().out.split())


@pytest.mark.slow
def test_random_changes_add_up_on_every_slice_and_over_tasks(root):
    rng, releases = random.Random(0), []
    configure(root, '[models.m]\npath = "m.jsonl"')
    for tasks in ("ab", "ab", "bc"):
        numbers = rng.sample(range(40), 30)
        keys = {at: key_of(at + rng.choice((0, 0, 2))) for at in numbers}
        bank(root, [drawer(at, task=tasks[at % 2], subject=f"s{at % 3}", answer=keys[at]) for at in numbers])
        write_jsonl(root / "m.jsonl", replies(numbers, rng.sample(numbers, 12)))
        releases.append(publish(root))
    causes = set()
    for before, after in pairwise(releases):
        scores = [row for row in compare(before, after).numbers if row["metric"] in ("accuracy", "macro_average")]
        for row in (row for row in scores if None not in (row["before"], row["after"])):
            assert sum(row["split"].values()) == pytest.approx(row["after"] - row["before"], abs=1e-12)
            causes |= set(row["split"])
    assert {"keys and replies changed", "tasks added or removed", "all items replaced"} <= causes
    assert "reading or scoring changed" not in causes


def test_another_sample_or_condition_is_not_booked_as_other_items(root):
    rows = bank(root, [drawer(at, year=at) for at in range(100)])
    write_jsonl(root / "train.jsonl", rows[:1])
    said, releases = replies(range(100), set(range(0, 100, 3))), []
    for year, precision in ((10, 15), (50, 10)):
        configure(root, f'[slices.late]\nwhere = "year >= {year}"')
        recorded(root, "full", said)
        recorded(root, "sampled", said, f"precision = {precision}")
        if releases:
            recorded(root, "new", said, 'training_data = "train.jsonl"')
            write_jsonl(root / "full.jsonl", said[::-1])
        releases.append(publish(root))
    found = compare(*releases)
    splits = {(row["metric"], row["slice"]): list(row["split"]) for row in found.numbers if row["split"]}
    assert splits["accuracy_estimate", "all"] == ["sample changed"]
    assert splits["accuracy", "named=late"] == ["slice changed"]
    of_models = [cause.what for cause in found.causes if cause.model in ("full", "new")]
    assert of_models == ["full: its files of recorded replies changed", "model new added"]
