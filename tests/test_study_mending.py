"""`status` names what is short, and the commands that it prints mend it. All practitioners are simulated."""

import json
import re
import shutil
from pathlib import Path

import pytest

from study_support import desk_of, everyone_works, make_study, tcmqa, work
from support import items, publish, write_jsonl
from tcmqa.errors import UsageError
from tcmqa.study.database import opened, response_count, response_rows, study_items
from tcmqa.study.desk import Entered
from tcmqa.study.status import study_status

ANN = "Ann O'Test"


@pytest.fixture
def study(root, monkeypatch):
    """Two blocks of four items, all places taken."""
    monkeypatch.chdir(root)
    path = make_study(root)
    tcmqa(f'tcmqa study invite "{ANN}" Bo Cy Di Ed Flo')
    return path


def status(options=""):
    return json.loads(tcmqa(f"tcmqa study status --json {options}"))


def short(options=""):
    return {shortfall["kind"]: shortfall for shortfall in status(options)["shortfalls"]}


def commands_in(printed):
    return re.findall(r"^ +(tcmqa .*)$", printed, re.MULTILINE)


def follow_status(study, options=""):
    """Run what `status` prints, and let everyone finish."""
    commands = commands_in(tcmqa(f"tcmqa study status {options}"))
    assert commands
    for command in commands:
        tcmqa(command)
    everyone_works(study)
    assert "Nothing is short." in tcmqa(f"tcmqa study status {options}")


def subset_size(root):
    return publish(root).value("SELECT count(DISTINCT item_id) FROM slices WHERE slice = 'subset'")


def decide(root, *decisions):
    publish(root).close()
    for decision in decisions:
        tcmqa(f"tcmqa review {decision} --reason Checked")


def test_open_places_and_a_drop_out_from_another_folder_among_two_studies(root, monkeypatch):
    monkeypatch.chdir(root.parent)
    make_study(root, size=4)
    here = f"--project {root} --study second"
    tcmqa(f"tcmqa study create {here}")
    tcmqa(f'tcmqa study invite "{ANN}" second-003 {here}')
    second = root / "studies" / "second.sqlite"
    work(second, ANN, most=1)
    tcmqa(f'tcmqa study revoke "{ANN}" {here}')
    assert [shortfall["problem"] for shortfall in short(here).values()] == [
        "Nobody is invited yet for 1 place.",
        f"{ANN} is revoked, with 3 items unanswered.",
        "Still to come: 4 responses from 1 practitioner.",
    ]
    follow_status(second, here)
    assert subset_size(root) == 4


def test_items_with_dismissed_flags_get_their_answers(root, study):
    once, by_all, excluded, _, corrected, *_ = study_items(study)
    work(study, ANN, flag={once, by_all, excluded})
    work(study, "Bo", flag={by_all})
    work(study, "Cy", flag={by_all})
    work(study, "Di", flag={corrected})
    everyone_works(study)
    assert list(short()) == ["flagged"]
    with pytest.raises(UsageError, match="nobody was invited"):
        tcmqa("tcmqa study invite Early --fill")

    decide(root, f"keep {once}", f"keep {by_all}", f"exclude {excluded}", f"correct {corrected} --question 改正的题干")
    assert list(short()) == ["unassigned", "reworded"]
    assert set(short()["unassigned"]["items"]) == {once, by_all, corrected}
    assert subset_size(root) == 4
    follow_status(study)
    assert (subset_size(root), len(response_rows(study))) == (7, 24 + 5)


def test_a_practitioner_fills_only_items_that_are_new_to_them(root, study):
    flagged = study_items(study)[0]
    work(study, ANN, flag={flagged})
    everyone_works(study)
    decide(root, f"keep {flagged}")
    with pytest.raises(UsageError, match="is new to Bo"):
        tcmqa("tcmqa study fill Bo")
    assert "1 more item," in tcmqa("tcmqa study fill Di")
    with pytest.raises(UsageError, match="is new to Ed"):
        tcmqa("tcmqa study fill Ed")
    assert work(study, "Di") == [flagged]
    assert subset_size(root) == 8


def test_nobody_is_given_more_than_a_block(root, study):
    drawn = study_items(study)
    work(study, ANN, flag=drawn)
    work(study, "Di", flag=drawn[4:6])
    everyone_works(study)
    decide(root, *(f"keep {item_id}" for item_id in drawn[:6]))
    follow_status(study)
    assert [person["assigned"] for person in status()["practitioners"][6:]] == [4, 2]


def test_answers_in_a_response_file_are_not_asked_for_again(root, study):
    on_paper = study_items(study)[:2]
    rows = [{"practitioner": "On Paper", "item": item_id, "answer": "A"} for item_id in on_paper]
    write_jsonl(root / "responses" / "paper.jsonl", rows)
    assert short()["too many answers"]["items"] == on_paper
    tcmqa("tcmqa study revoke Bo")
    follow_status(study)
    assert subset_size(root) == 8
    tcmqa("tcmqa study reissue Bo")
    assert work(study, "Bo") == on_paper, "what another has answered in Bo's place is no longer Bo's"


def test_reassign_says_what_stayed_behind(root, study):
    tcmqa("tcmqa study reassign Di Bo")
    printed = tcmqa("tcmqa study reassign Bo Cy")
    assert "4 items went from Bo to Cy" in printed
    assert "Bo still holds 4 unanswered items, which Cy has already" in printed
    tcmqa(commands_in(printed)[0])
    everyone_works(study)
    assert (short(), subset_size(root)) == ({}, 8)


@pytest.mark.parametrize("choice", [0, 1])
def test_each_command_that_revoke_offers_works(study, choice):
    commands = commands_in(tcmqa(f'tcmqa study revoke "{ANN}"'))
    tcmqa(commands[choice])
    everyone_works(study)
    assert (short(), status()["complete"]) == ({}, 8)


def test_revoke_offers_only_what_can_work(root, monkeypatch):
    monkeypatch.chdir(root)
    study = make_study(root, block_size=8)
    tcmqa("tcmqa study invite 张三 Bo Cy")
    assert commands_in(tcmqa("tcmqa study revoke 张三")) == ["tcmqa study invite --count 1 --replaces 张三"]
    with pytest.raises(UsageError, match="--replaces"):
        tcmqa("tcmqa study reassign 张三 Bo")
    work(study, "Bo")
    assert tcmqa("tcmqa study revoke Bo") == "Bo can no longer sign in.\n"


def respond(study, name, entries):
    """`entries` is like "B2 C4! C4*": an answer and a difficulty, with * after a reload and ! with a flag."""
    with opened(study) as db:
        desk = desk_of(db, name)
        for entry in entries.split():
            item = desk.open_item()
            for _ in range(1 + entry.count("*")):
                desk.show(item)
            letters, difficulty = re.match(r"([A-E]*)(\d?)", entry).groups()
            store = desk.flag if "!" in entry else desk.answer
            assert not store(item, Entered(list(letters), ["其他"], difficulty))


@pytest.mark.parametrize(
    ("entries", "runs"),
    [
        ("A1 B2* C3 B2*", []),
        ("A1 B2 B2 C3", []),
        ("A1 B2* B2 B3*", []),
        ("A1 B2 B2* C3", [(2, 3, 1)]),
        ("A1 B2 B2 B2", [(2, 4, 0)]),
        ("A1 A1* B2 B2*", [(1, 2, 1), (3, 4, 1)]),
        ("A1 ! A1* C3", [(1, 3, 1)]),
    ],
)
def test_which_responses_make_a_run(study, entries, runs):
    respond(study, ANN, entries)
    respond(study, "Bo", f"{entries[-2:].strip('*').rjust(2, 'B')}*")  # another person's is no repeat
    assert [(run["first"], run["last"], run["reloaded"]) for run in study_status(study)["identical_runs"]] == runs


def test_several_letters_carried_to_a_single_answer_item_make_a_run(root):
    study = make_study(root, items(2))
    tcmqa(f"tcmqa study invite Bo --project {root}")
    with opened(study) as db:
        db.execute("UPDATE items SET is_multi = position = 1")
    respond(study, "Bo", "AC2 C2*")
    assert [run["items"] for run in study_status(study)["identical_runs"]] == [study_items(study)]


def test_redo_takes_repeats_out_of_the_results_and_asks_again(root, study):
    respond(study, ANN, "B2 B2* B2* C1")
    everyone_works(study)
    repeats = study_items(study)[1:3]
    query = "SELECT answer FROM responses WHERE answer != 'A' ORDER BY answer"
    assert [row["answer"] for row in publish(root).rows(query)] == ["B", "B", "B", "C"]
    printed = tcmqa("tcmqa study status")
    assert re.search(rf"{ANN} +1 to 3 +B +其他 +2 +2", printed)
    assert set(short()["identical responses"]["items"]) == set(repeats)

    before = response_count(study)
    tcmqa(*commands_in(printed))
    assert set(short()["awaited"]["items"]) == set(repeats)
    respond(study, ANN, "D5 D5")
    assert response_count(study) > before, "or the pipeline would see nothing new"
    assert [row["answer"] for row in publish(root).rows(query)] == ["B", "C", "D", "D"]
    assert short() == {}
    with opened(study) as db:
        assert [tuple(row) for row in db.execute("SELECT item_id, answer FROM withdrawals")] == [
            (item_id, "B") for item_id in repeats
        ]


def test_redo_keeps_a_flag_and_changes_nothing_on_a_wrong_name(study):
    respond(study, "Bo", "B2 B2*!")
    with pytest.raises(UsageError, match="Cy has no run"):
        tcmqa("tcmqa study redo Bo Cy")
    assert [row["answer"] for row in response_rows(study)] == ["B", "B"]
    tcmqa("tcmqa study redo Bo")
    assert [(row["answer"], row["flagged"]) for row in response_rows(study)] == [("B", False), (None, True)]


def test_status_works_while_the_project_is_broken(root, study):
    (root / "decisions.toml").write_text("[[decision")
    assert list(short()) == ["awaited"]


@pytest.mark.parametrize(
    "url",
    ["study.example.org", "localhost:8800", "//a.org", "ftp://a.org", "https://", "https://a.org/#x", "http://a:b"],
)
def test_a_url_that_gives_no_link_is_refused_before_any_code_is_made(study, url):
    with opened(study) as db:
        before = list(db.iterdump())
    for command in ("invite New --replaces Bo", "reissue Bo"):
        with pytest.raises(UsageError, match="https://"):
            tcmqa(f"tcmqa study {command} --url {url}")
    with opened(study) as db:
        assert list(db.iterdump()) == before


def test_a_version_1_study_is_read_unchanged_and_can_be_mended(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    study = tmp_path / "studies" / "main.sqlite"
    before = study.read_bytes()
    found = status()
    assert study.read_bytes() == before
    assert found["complete"] == 5
    flagged = short()["flagged"]
    assert flagged["command"] == "tcmqa run && tcmqa review"
    publish(tmp_path).close()
    listed = tcmqa("tcmqa review")
    for item_id in flagged["items"]:
        assert item_id in listed
        tcmqa(f"tcmqa review keep {item_id} --reason Mistaken")
    follow_status(study)
    assert status()["complete"] == found["items"]


def test_status_names_items_that_are_gone_or_shown_in_an_old_text(root, study):
    listed = items(8)
    decide(root, f"correct {listed[1]['id']} --question 改正的题目")
    write_jsonl(root / "sources" / "bank.jsonl", listed[1:])
    assert {kind: len(short()[kind]["items"]) for kind in ("gone", "reworded")} == {"gone": 1, "reworded": 1}
    everyone_works(study)
    assert set(short()) == {"gone"}
    assert "no longer in any source" in publish(root).value("SELECT reason FROM problems")
