"""The report's sections on models."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tcmqa.core.language import _, joined
from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.release.results import ResultRow
from tcmqa.web.report import curves, figures
from tcmqa.web.report.board import Board, label_of, value_of
from tcmqa.web.report.measure_names import MEASURE_NAMES
from tcmqa.web.report.tables import (
    Cell,
    Figure,
    Section,
    Table,
    interval,
    per_model,
    size_of,
)

ModelColumn = Callable[[ResultRow], Cell]
_MOST_COLUMNS = 60


def column(board: Board, metric: str | None = None, slice_: str = "all") -> ModelColumn:
    return lambda model: board.of(model, metric, slice_)


def columns_of(board: Board, metrics: dict[str, str], slice_: str = "all") -> dict[str, ModelColumn]:
    return {label: column(board, metric, slice_) for label, metric in metrics.items()}


def by_slice(board: Board, slices: list[str], metric: str | None = None) -> dict[str, ModelColumn]:
    return {label_of(name): column(board, metric, name) for name in slices}


def size(board: Board) -> Section:
    sized = [model for model in board.ranked if model["parameters"] and not model["is_fine_tune"]]
    sized.sort(key=lambda model: (model["family"], model["parameters"]))
    columns: dict[str, ModelColumn] = {
        _("Family"): lambda m: m["family"],
        _("Size (B)"): size_of,
        _("Score"): column(board),
    }
    table = per_model("size", sized if len(sized) > 1 else [], columns, is_folded=True)
    figure = Figure("size", _("Score against parameters"), partial(curves.size, board, sized))
    how = _(
        "Each line joins one family’s models. A family that lies higher at the same size learnt more of the subject."
    )
    when_empty = _("This needs two ranked models whose `parameters` are known.")
    if any(model["is_fine_tune"] for model in board.ranked):
        left_out = _("Adapters and checkpoints are left out, since their size is their base’s.")
        how, when_empty = joined(" ", [how, left_out]), joined(" ", [when_empty, left_out])
    return Section("size", _("Size"), how, [table], [figure], when_empty)


def by_source(board: Board) -> Section:
    tables = []
    for kind, heading, caption in (("source", _("Source"), _("By source")), ("subject", _("Subject"), _("By subject"))):
        slices = sorted(board.slices(f"{kind}="), key=lambda name: -value_of(board.corpus("items", name)))
        rows: list[list[Cell]] = [
            [label_of(name), board.corpus("items", name), *(board.of(m, None, name) for m in board.models)]
            for name in slices
        ]
        columns = [heading, _("Items"), *(model["model"] for model in board.models)]
        tables.append(Table(f"by_{kind}", columns, rows, caption, is_folded=len(rows) > _MOST_COLUMNS))
    how = _("A source on which every model is near chance may have wrong keys.")
    return Section("by-source", _("By source"), how, tables)


def channels(board: Board) -> Section:
    is_by_first_token = any(board.of(model, "accuracy_generated", "single") for model in board.models)
    generated = "accuracy_generated" if is_by_first_token else "accuracy"
    readings = {_("Generated"): generated, _("Careful reading"): "accuracy_read", _("First token"): "accuracy_logprob"}
    columns = columns_of(board, readings | {_("Gap"): "channel_gap"}, "single")
    columns |= columns_of(board, {_("Unreadable"): "unreadable", _("Cut off"): "cut_off", _("Too long"): "too_long"})
    columns[_("Share of its favourite letter")] = column(board, "top_letter_share", "single")
    table = per_model("channels", board.models if board.is_choice else [], columns)
    series = {label: (metric, "single") for label, metric in readings.items()}
    figure = Figure("channels", _("Accuracy under each reading"), partial(figures.bars, board, series))
    how = _(
        "The same single-answer replies, read three ways. Where the first token beats the generated text, the model "
        "knew the letter but did not write it cleanly: a failure of format, not of knowledge. Unreadable, cut off "
        "and too long are shares of all items."
    )
    if any(board.of(model, "accuracy_majority") for model in board.models):
        how = joined(" ", [how, _("The first token is the first sample’s, and the rest are means over the samples.")])
    return Section("channels", _("Channels"), how, [table], [figure] if board.corpus("items", "single") else [])


def multi_answer(board: Board) -> Section:
    drawn = {_("Exact match"): "accuracy", _("Precision"): "precision", _("Recall"): "recall"}
    columns = columns_of(board, drawn | {"F1": "f1", _("Options named"): "options_named"}, "multi")
    table = per_model("multi_answer", board.models, columns)
    series = {label: (metric, "multi") for label, metric in drawn.items()}
    figure = Figure("multi_answer", _("Set metrics on multi-answer items"), partial(figures.bars, board, series))
    how = _("High precision with low recall means that a model names too few of the right options.")
    when_empty = _("No scored item has several right options.") if board.is_choice else None
    return Section("multi-answer", _("Multi-answer items"), how, [table], [figure], when_empty)


def rotation(board: Board) -> Section:
    columns = {_("Right under all"): column(board), _("Mean over rotations"): column(board, "accuracy_rotation_mean")}
    columns |= {
        _("Bias to {letter}", letter=letter): column(board, f"position_bias_{letter.lower()}", "single")
        for letter in LETTERS
    }
    how = _(
        "Each item is asked once per rotation of its options. Bias is how much "
        "more often a position is chosen than it holds the key."
    )
    table = per_model("rotation", board.models if board.protocol == "rotation" else [], columns)
    return Section("rotation", _("Rotated options"), how, [table])


def measures(board: Board) -> Section:
    """Whatever an open format measures, a plug-in's too."""
    own = (key for key in board.numbers if key[1:3] == (board.protocol, board.task) and key[4] == "all")
    names = dict.fromkeys(str(key[3]) for key in own if not str(key[3]).startswith(("rank", "coverage")))
    models = [] if board.is_choice or board.is_macro else board.models
    how = _(
        "The guarded F1 refuses to pair opposites such as 阴 and 阳; a score "
        "far above it rests on such pairs. Dose error is in grams."
    )
    table = per_model(
        "measures", models, {MEASURE_NAMES.get(name, name): column(board, name) for name in sorted(names)}
    )
    return Section("measures", _("All measures"), how, [table])


def calibration(board: Board) -> Section:
    models = [m for m in board.models if board.of(m, "margin_wrong", "single") or board.of(m, "margin_right", "single")]
    margins = {_("When right"): "margin_right", _("When wrong"): "margin_wrong", _("Difference"): "margin_gap"}
    bins = by_slice(board, MARGIN_BINS, "accuracy_logprob")
    tables = [
        per_model("margins", models, columns_of(board, margins, "single"), caption=_("Mean margin")),
        per_model("accuracy_by_margin", models, bins, caption=_("Accuracy by margin"), is_folded=True),
    ]
    drawn = [
        Figure("calibration", _("Accuracy by margin"), partial(curves.calibration, board, models)),
        Figure(
            "confidence", _("Accuracy against the margin when wrong"), partial(curves.overconfidence, board, models)
        ),
    ]
    if any(board.of(model, "margin_gap", "single") for model in board.ranked):
        drawn.insert(
            1, Figure("confidence_gap", _("Each model’s confidence gap"), partial(figures.confidence_gap, board))
        )
    how = _(
        "The margin is the likeliest letter’s log-probability minus the second’s. In a calibrated model, accuracy "
        "rises with it; a large margin when wrong means confident mistakes."
    )
    could_have = board.is_choice and board.protocol != "rotation"
    when_empty = _("This needs first-token log-probabilities, which these replies do not have.") if could_have else None
    return Section("calibration", _("Calibration"), how, tables, drawn, when_empty)


def full_and_hard(board: Board, tasks: list[ResultRow], subsets: list[ResultRow]) -> Section:
    columns = {
        _("Full"): column(board),
        _("Hard"): column(board, None, "hard"),
        _("Gap"): column(board, "hard_gap", "hard"),
    }
    own = [subset for subset in subsets if board.is_macro or subset["task"] == board.task]
    numbers = ((None, "all"), (None, "hard"), ("hard_gap", "hard"))
    rows: list[list[Cell]] = [
        [model["model"], task["task"], *(board.in_task(model, task, *number) for number in numbers)]
        for model in (board.models if board.is_macro and own else [])
        for task in tasks
    ]
    notes: list[str] = [
        _(
            "{task}: {size} items, chosen over {models}.",
            task=s["task"],
            size=s["size"],
            models=joined(", ", s["models"]),
        )
        for s in own
        if s["models"]
    ]
    totals = [board.numbers.get((None, None, subset["task"], "items", "all")) for subset in own]
    if any(total and total["value"] <= subset["size"] for total, subset in zip(totals, own, strict=True)):
        notes.append(_("Where a task holds only its hard items, as without LingLan's `fullset/`, there can be no gap."))
    if any(subset["right_or_wrong"] for subset in own):
        notes.append(
            _(
                "With right-or-wrong scores the hardest items are those that all models "
                "missed, so wrong keys come first. Check them with `tcmqa review`."
            )
        )
    has_hard = [model for model in board.models if board.of(model, None, "hard")]
    tables = [
        per_model("full_and_hard", has_hard, columns),
        Table("full_and_hard_by_task", [_("Model"), _("Task"), *columns], rows, _("By task"), len(rows) > 30),
    ]
    draw = partial(figures.bars, board, {_("Full"): (None, "all"), _("Hard"): (None, "hard")})
    drawn = [Figure("full_and_hard", _("Scores on all items and on the hard subset"), draw)] if has_hard else []
    how = _(
        "The gap is what a model loses on the hard subset. Models that "
        "took part in choosing it lose more than others would."
    )
    when_empty = _("A hard subset is built once two models have answered a task of more items than `[hard] size`.")
    return Section("hard", _("Full and hard"), how, tables, drawn, when_empty, notes)


def between_models(board: Board) -> Section:
    models = board.ranked if len(board.ranked) > 1 else []

    def matrix(name: str, metric: str, caption: str) -> Table:
        columns: dict[str, ModelColumn] = {m["model"]: partial(board.between, second=m, metric=metric) for m in models}
        return per_model(name, models, columns, caption=caption, is_folded=True)

    kappas = matrix("model_kappa", "cohen_kappa", _("Cohen’s κ"))
    tests = matrix("model_tests", "holm_p", _("Paired tests, Holm-corrected p"))
    figure = Figure("model_kappa", _("Cohen’s κ between models"), partial(figures.kappa, board))
    how = _(
        "κ is agreement on which items are right, beyond what the two "
        "accuracies imply. A p below 0.05 tells two models apart. "
        "A difference’s interval counts the items of one shared case or option list as one draw."
    )
    tables, finding = _steps(board)
    drawn = [figure] if board.is_choice else []
    return Section("between-models", _("Model against model"), how, [*tables, kappas, tests], drawn, finding=finding)


def _steps(board: Board) -> tuple[list[Table], str | None]:
    """Each model against the next one down."""
    rows: list[list[Cell]] = []
    clear = 0
    for ahead, behind in pairwise(board.ranked):
        if move := board.of(ahead, "difference", f"vs={behind['model']}"):
            rows.append([ahead["model"], behind["model"], move, interval(move)])
            clear += move["ci_low"] is not None and (move["ci_low"] > 0 or move["ci_high"] < 0)
    table = Table(
        "differences", [_("Model"), _("Next"), _("Lead"), _("95% interval")], rows, _("Neighbours in the ranking")
    )
    finding = _(
        "Of the {gaps} gaps between neighbours, {clear} have an interval that excludes 0.", gaps=len(rows), clear=clear
    )
    return [table], finding if rows else None
