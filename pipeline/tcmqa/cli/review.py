"""review, and the decisions that follow from it."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tcmqa.cli import common, review_workbook
from tcmqa.cli.common import DEFAULTS, JsonOption, ProjectOption, clipped, printed_at, say, say_json, show_table
from tcmqa.errors import UsageError

if TYPE_CHECKING:
    from tcmqa.release.review.rulings import Action

app = typer.Typer()
app.add_typer(review_workbook.app)
ItemArgument = Annotated[str, typer.Argument(help="An item id, or the start of one.")]
ItemsArgument = Annotated[list[str], typer.Argument(help="One or more item ids.")]
Reason = Annotated[str, typer.Option(help="Why; it is published with the decision.")]
AnswerOption = Annotated[str | None, typer.Option(help="The right key, in the letters that `trace` shows.")]
EitherOption = Annotated[str | None, typer.Option(metavar="A,E", help="Letters, any one of which is right.")]
OptionTexts = Annotated[list[str] | None, typer.Option(metavar="B=TEXT", help="An option's right text; repeatable.")]


class Defect(StrEnum):
    wrong_key = "wrong_key"
    several_right = "several_right"
    none_right = "none_right"
    unclear = "unclear"
    misread = "misread"
    needs_picture = "needs_picture"


DefectOption = Annotated[Defect | None, typer.Option(help="What was wrong; the report counts these.")]


class CheckVerdict(StrEnum):
    ok = "ok"
    wrong = "wrong"


@app.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    project: ProjectOption = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of each kind to show.")] = 20,
    as_json: JsonOption = False,
    everything: Annotated[
        bool, typer.Option("--all", help="With --json: alarms, pairs, rejections and checks too.")
    ] = False,
) -> None:
    """List what needs a person. `tcmqa view` has a desk for deciding it."""
    DEFAULTS["project"] = project or DEFAULTS["project"]
    if context.invoked_subcommand:
        return
    from tcmqa.release.key_findings import alarm_warnings, key_verdict
    from tcmqa.release.review_desk import review_queue

    with common.open_results(project) as results, common.progress_bars():
        queue = review_queue(common.open_project(project), results, everything or not as_json)
        alarms, verdict = alarm_warnings(results), key_verdict(results)
    if as_json:
        say_json(queue)
        return
    for alarm in alarms:
        say(f"! {alarm}", "yellow")
    if verdict:
        say(verdict)
    for kind, count in Counter(entry["kind"] for entry in queue).items():
        entries = [entry for entry in queue if entry["kind"] == kind][:limit]
        rows = (
            [
                e["id"],
                clipped(e["question"].rpartition("\n")[2] if e["item_id"] else e["question"], 24),
                clipped(e["answer"], 12),
                clipped(e["why"], 120),
                printed_at(e),
            ]
            for e in entries
        )
        show_table(f"{kind}: {count}", ["id", "question", "key", "why", "printed at"], rows)
    if queue:
        say("\nDecide beside the pages in `tcmqa view`, under Review; or with `tcmqa review keep|exclude|correct ID`.")
    else:
        say("Nothing needs review.")


def _decide(
    project: Path | None, items: list[str], action: "Action", reason: str, defect: Defect | None, **given: Any
) -> None:
    from tcmqa.release.review_desk import decide_all

    with common.open_results(project) as results, common.progress_bars():
        ids = decide_all(
            common.open_project(project), results, items, action, reason, defect=defect and defect.value, **given
        )
    _say_written(action, ids)


def _say_written(action: str, ids: list[str]) -> None:
    for one in ids:
        say(f"Written to decisions.toml: {action} {one}. The next run applies it.")


@app.command()
def exclude(items: ItemsArgument, reason: Reason, project: ProjectOption = None, defect: DefectOption = None) -> None:
    """Leave items out of every result, or take rejections off the queue."""
    _decide(project, items, "exclude", reason, defect)


@app.command()
def keep(items: ItemsArgument, reason: Reason, project: ProjectOption = None) -> None:
    """Keep items as they are shown, dismissing their flags and doubts so far."""
    _decide(project, items, "keep", reason, None)


@app.command()
def correct(
    items: ItemsArgument,
    reason: Reason,
    project: ProjectOption = None,
    answer: AnswerOption = None,
    either: EitherOption = None,
    question: Annotated[str | None, typer.Option(help="The question's right text.")] = None,
    option: OptionTexts = None,
    defect: DefectOption = None,
) -> None:
    """Correct items' keys or text, dismissing their flags and doubts so far."""
    if question and len(items) > 1:
        raise UsageError("--question is for one item")
    _decide(project, items, "correct", reason, defect, question=question or None, **_edits(answer, either, option))


@app.command()
def repair(
    left_out: Annotated[str, typer.Argument(metavar="ID", help="The id of a rejection or of leftover text.")],
    reason: Reason,
    project: ProjectOption = None,
    answer: AnswerOption = None,
    either: EitherOption = None,
    question: Annotated[str | None, typer.Option(help="The question, if it was not read rightly.")] = None,
    option: OptionTexts = None,
    defect: DefectOption = None,
) -> None:
    """Make an item of what was left out. What is not given stays as it was read."""
    from tcmqa.core.text.letters import LETTERS, key_text
    from tcmqa.corpus.decisions import load_decisions

    _decide(project, [left_out], "repair", reason, defect, question=question or None, **_edits(answer, either, option))
    made = load_decisions(common.open_project(project)).left_out[-1]
    options = [f"{letter}. {text}" for letter, text in zip(LETTERS, made.options, strict=False)]
    say("\n".join(["", made.question, *options, f"Key: {key_text(made.answer or '', made.also_right)}"]))
    say("\nNo rule checks a repaired item again. If this is not right, `tcmqa review undo` takes it back.")


def _edits(answer: str | None, either: str | None, option: list[str] | None) -> dict[str, Any]:
    if any(given[1:2] != "=" or not given[2:].strip() for given in option or []):
        raise UsageError("write an option as its letter, = and its text: --option B=黄芪")
    if answer and either:
        raise UsageError("give --answer or --either, not both")
    options = {given[0].upper(): given[2:] for given in option or []}
    return {"answer": answer or either, "is_either": bool(either), "options": options}


@app.command()
def merge(items: ItemsArgument, reason: Reason, project: ProjectOption = None) -> None:
    """Make one item of several. The first gives it its wording."""
    from tcmqa.release import review_desk

    if len(items) < 2:
        raise UsageError("give at least two items")
    with common.open_results(project) as results:
        _say_written("merge", review_desk.merge(common.open_project(project), results, items, reason))


@app.command()
def separate(item: ItemArgument, other: ItemArgument, reason: Reason, project: ProjectOption = None) -> None:
    """Undo a merge, also one of near copies, or say that two items are not duplicates."""
    from tcmqa.release import review_desk

    with common.open_results(project) as results:
        _say_written("separate", [review_desk.separate(common.open_project(project), results, item, other, reason)])


@app.command()
def undo(project: ProjectOption = None) -> None:
    """Take back the last decisions that were made at once, by a command, a workbook or the desk."""
    from tcmqa.corpus.decision_batches import remove_batch

    say(f"Entries removed from decisions.toml: {remove_batch(common.open_project(project))}.")


@app.command()
def sample(
    size: Annotated[int, typer.Argument(min=0, help="How many more to draw; 0 lists those still to check.")] = 50,
    project: ProjectOption = None,
    seed: int = 0,
) -> None:
    """Draw items at random to check against their pages, for the extraction error rate."""
    from tcmqa.release.review_desk import draw_checks

    with common.open_results(project) as results:
        pending = draw_checks(common.open_project(project), results, size, seed)
    rows = ([e["item_id"], clipped(e["question"]), clipped(e["answer"]), printed_at(e)] for e in pending)
    show_table(f"To check: {len(pending)}", ["item id", "question", "key", "printed at"], rows)
    say("\nThey are in the queue of `tcmqa view`, under Review. Or use `tcmqa review check ID ok|wrong`.")


@app.command()
def check(items: ItemsArgument, verdict: CheckVerdict, project: ProjectOption = None, note: str | None = None) -> None:
    """Record whether sampled items agree with their pages."""
    from tcmqa.release.review_desk import record_check

    tally = record_check(common.open_project(project), items, verdict.value, note)
    counts = f"{tally['ok']} ok, {tally['wrong']} wrong, {tally['pending']} to check"
    say(f"{counts}. The next run publishes the error rate.")
