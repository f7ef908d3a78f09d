"""The report's sections on models."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.inference.paper_models import published_score
from tcmqa.release.results import ResultRow
from tcmqa.web.report import figures
from tcmqa.web.report.board import Board, label_of, value_of
from tcmqa.web.report.tables import Cell, Figure, Section, Table, interval, per_model

ModelColumn = Callable[[ResultRow], Cell]
_MOST_COLUMNS = 60


def column(board: Board, metric: str | None = None, slice_: str = "all") -> ModelColumn:
    return lambda model: board.of(model, metric, slice_)


def columns_of(board: Board, metrics: dict[str, str], slice_: str = "all") -> dict[str, ModelColumn]:
    return {label: column(board, metric, slice_) for label, metric in metrics.items()}


def by_slice(board: Board, slices: list[str], metric: str | None = None) -> dict[str, ModelColumn]:
    return {label_of(name): column(board, metric, name) for name in slices}


def leaderboard(board: Board, tasks: list[ResultRow], show_published: bool) -> Section:
    def rank_range(model: ResultRow) -> str | None:
        return f"{model['rank_best']}–{model['rank_worst']}" if model["rank_best"] != model["rank_worst"] else None

    def published(model: ResultRow) -> str | None:
        is_shown = show_published and board.is_choice and not model["is_fine_tune"]
        paper = published_score(model["name"]) if is_shown else None
        return f"{paper.all:.2f}" if paper else None

    titles = {"accuracy": "Accuracy", "macro_average": "Mean of tasks", "f1": "F1"}
    columns: dict[str, ModelColumn] = {
        "Rank": lambda model: board.of(model, "rank") or "unranked",
        "Model": lambda model: model["model"],
        titles.get(board.measure, board.measure): column(board),
        "95% interval": lambda model: interval(board.of(model) or {"ci_low": None}),
        "Could rank": rank_range,
        "Coverage": lambda model: None if model["rank"] else board.of(model, "coverage"),
        "Single": column(board, None, "single"),
        "Multi": column(board, None, "multi"),
        "Subset": column(board, None, "subset"),
        "vs majority": column(board, "difference", "subset"),
        **{task["task"]: partial(board.in_task, task=task) for task in tasks if board.is_macro},
        "Family": lambda model: model["family"],
        "Fine-tune": _kind_of_fine_tune,
        "Size (B)": lambda model: model["parameters"] and f"{model['parameters']:.3g}",
        "TCMQA paper †": published,
    }
    rows = [[cell(model) for cell in columns.values()] for model in board.models]
    slices = {"Accuracy": "all", "Single": "single", "Multi": "multi", "Subset": "subset"}
    references: dict[str, dict[str, Cell]] = {
        "Practitioners (majority)": {"Subset": board.human("accuracy")},
        "Chance": {name: board.corpus("chance", slice_) for name, slice_ in slices.items()},
    }
    if rows and board.protocol != "rotation":
        for label, cells in references.items():
            rows.append([label if name == "Model" else cells.get(name) for name in columns])
    table = Table("leaderboard", list(columns), rows)
    drawn = [Figure("leaderboard", "Scores with their 95% intervals", partial(figures.leaderboard, board))]
    if board.corpus("items", "single") and board.corpus("items", "multi"):
        kinds = {"Single-answer": (None, "single"), "Multi-answer": (None, "multi")}
        drawn.append(Figure("answer_types", "Accuracy by answer type", partial(figures.bars, board, kinds)))
    note = "† Accuracy that the TCMQA authors published. It is from another corpus, and not comparable item for item."
    notes = [note] if "TCMQA paper †" in table.columns else []
    how = (
        "Scores are percent. “Could rank” spans the places that paired tests with Holm’s correction cannot tell apart. "
        "A model that lacks replies is shown with its coverage and never ranked."
    )
    when_empty = "No model has been scored. Add one with `tcmqa models add NAME`, then `tcmqa run`."
    return Section(
        "leaderboard", "Leaderboard", how, [table, _estimates(board)], drawn if rows else [], when_empty, notes
    )


def _estimates(board: Board) -> Table:
    columns: dict[str, ModelColumn] = {
        "Estimate": lambda model: board.of(model, model["metric"]),
        "95% interval": lambda model: interval(board.of(model, model["metric"]) or {"ci_low": None}),
        "Share of items asked": column(board, "coverage"),
    }
    best_first = sorted(board.estimated, key=lambda model: -model["value"])
    return per_model("estimates", best_first, columns, caption="Estimated from a sample, and not ranked")


def _kind_of_fine_tune(model: ResultRow) -> str | None:
    if model["adapter"]:
        return "LoRA"
    return "checkpoint" if model["is_fine_tune"] else None


def size(board: Board) -> Section:
    sized = [model for model in board.ranked if model["parameters"] and not model["is_fine_tune"]]
    sized.sort(key=lambda model: (model["family"], model["parameters"]))
    columns: dict[str, ModelColumn] = {
        "Family": lambda m: m["family"],
        "Size (B)": lambda m: f"{m['parameters']:.3g}",
        "Score": column(board),
    }
    table = per_model("size", sized if len(sized) > 1 else [], columns, is_folded=True)
    figure = Figure("size", "Score against parameters", partial(figures.size, board, sized))
    how = "Each line joins one family’s models. A family that lies higher at the same size learnt more of the subject."
    when_empty = "This needs two ranked models whose `parameters` are known."
    if any(model["is_fine_tune"] for model in board.ranked):
        left_out = " Adapters and checkpoints are left out, since their size is their base’s."
        how, when_empty = how + left_out, when_empty + left_out
    return Section("size", "Size", how, [table], [figure], when_empty)


def by_source(board: Board) -> Section:
    tables = []
    for kind in ("source", "subject"):
        slices = sorted(board.slices(f"{kind}="), key=lambda name: -value_of(board.corpus("items", name)))
        rows = [
            [label_of(name), board.corpus("items", name), *(board.of(m, None, name) for m in board.models)]
            for name in slices
        ]
        columns = [kind.title(), "Items", *(model["model"] for model in board.models)]
        tables.append(Table(f"by_{kind}", columns, rows, f"By {kind}", is_folded=len(rows) > _MOST_COLUMNS))
    how = "A source on which every model is near chance may have wrong keys."
    return Section("by-source", "By source", how, tables)


def channels(board: Board) -> Section:
    is_by_first_token = any(board.of(model, "accuracy_generated", "single") for model in board.models)
    generated = "accuracy_generated" if is_by_first_token else "accuracy"
    readings = {"Generated": generated, "Careful reading": "accuracy_read", "First token": "accuracy_logprob"}
    columns = columns_of(board, readings | {"Gap": "channel_gap"}, "single")
    columns |= columns_of(board, {"Unreadable": "unreadable", "Cut off": "cut_off", "Too long": "too_long"})
    columns["Favourite letter"] = column(board, "top_letter_share", "single")
    table = per_model("channels", board.models if board.is_choice else [], columns)
    series = {label: (metric, "single") for label, metric in readings.items()}
    figure = Figure("channels", "Accuracy under each reading", partial(figures.bars, board, series))
    how = (
        "The same single-answer replies, read three ways. Where the first token beats the generated text, the model "
        "knew the letter but did not write it cleanly: a failure of format, not of knowledge. Unreadable, cut off "
        "and too long are shares of all items."
    )
    if any(board.of(model, "accuracy_majority") for model in board.models):
        how += " The first token is the first sample’s, and the rest are means over the samples."
    return Section("channels", "Channels", how, [table], [figure] if board.corpus("items", "single") else [])


def multi_answer(board: Board) -> Section:
    drawn = {"Exact match": "accuracy", "Precision": "precision", "Recall": "recall"}
    columns = columns_of(board, drawn | {"F1": "f1", "Options named": "options_named"}, "multi")
    table = per_model("multi_answer", board.models, columns)
    series = {label: (metric, "multi") for label, metric in drawn.items()}
    figure = Figure("multi_answer", "Set metrics on multi-answer items", partial(figures.bars, board, series))
    how = "High precision with low recall means that a model names too few of the right options."
    when_empty = "No scored item has several right options." if board.is_choice else None
    return Section("multi-answer", "Multi-answer items", how, [table], [figure], when_empty)


def rotation(board: Board) -> Section:
    columns = {"Right under all": column(board), "Mean over rotations": column(board, "accuracy_rotation_mean")}
    columns |= {f"Bias to {letter}": column(board, f"position_bias_{letter.lower()}", "single") for letter in LETTERS}
    how = (
        "Each item is asked once per rotation of its options. Bias is how much "
        "more often a position is chosen than it holds the key."
    )
    table = per_model("rotation", board.models if board.protocol == "rotation" else [], columns)
    return Section("rotation", "Rotated options", how, [table])


def measures(board: Board) -> Section:
    """Whatever an open format measures, a plug-in's too."""
    own = (key for key in board.numbers if key[1:3] == (board.protocol, board.task) and key[4] == "all")
    names = dict.fromkeys(str(key[3]) for key in own if not str(key[3]).startswith(("rank", "coverage")))
    models = [] if board.is_choice or board.is_macro else board.models
    how = (
        "The guarded F1 refuses to pair opposites such as 阴 and 阳; a score "
        "far above it rests on such pairs. Dose error is in grams."
    )
    table = per_model("measures", models, {name: column(board, name) for name in sorted(names)})
    return Section("measures", "All measures", how, [table])


def calibration(board: Board) -> Section:
    models = [m for m in board.models if board.of(m, "margin_wrong", "single") or board.of(m, "margin_right", "single")]
    margins = {"When right": "margin_right", "When wrong": "margin_wrong", "Difference": "margin_gap"}
    bins = by_slice(board, MARGIN_BINS, "accuracy_logprob")
    tables = [
        per_model("margins", models, columns_of(board, margins, "single"), caption="Mean margin"),
        per_model("accuracy_by_margin", models, bins, caption="Accuracy by margin", is_folded=True),
    ]
    drawn = [
        Figure("calibration", "Accuracy by margin", partial(figures.calibration, board, models)),
        Figure("confidence", "Accuracy against the margin when wrong", partial(figures.confidence, board, models)),
    ]
    how = (
        "The margin is the likeliest letter’s log-probability minus the second’s. In a calibrated model, accuracy "
        "rises with it; a large margin when wrong means confident mistakes."
    )
    could_have = board.is_choice and board.protocol != "rotation"
    when_empty = "This needs first-token log-probabilities, which these replies do not have." if could_have else None
    return Section("calibration", "Calibration", how, tables, drawn, when_empty)


def full_and_hard(board: Board, tasks: list[ResultRow], subsets: list[ResultRow]) -> Section:
    columns = {"Full": column(board), "Hard": column(board, None, "hard"), "Gap": column(board, "hard_gap", "hard")}
    own = [subset for subset in subsets if board.is_macro or subset["task"] == board.task]
    numbers = ((None, "all"), (None, "hard"), ("hard_gap", "hard"))
    rows: list[list[Cell]] = [
        [model["model"], task["task"], *(board.in_task(model, task, *number) for number in numbers)]
        for model in (board.models if board.is_macro and own else [])
        for task in tasks
    ]
    notes = [f"{s['task']}: {s['size']} items, chosen over {', '.join(s['models'])}." for s in own if s["models"]]
    totals = [board.numbers.get((None, None, subset["task"], "items", "all")) for subset in own]
    if any(total and total["value"] <= subset["size"] for total, subset in zip(totals, own, strict=True)):
        notes.append("Where a task holds only its hard items, as without LingLan's `fullset/`, there can be no gap.")
    if any(subset["right_or_wrong"] for subset in own):
        notes.append(
            "With right-or-wrong scores the hardest items are those that all models "
            "missed, so wrong keys come first. Check them with `tcmqa review`."
        )
    has_hard = [model for model in board.models if board.of(model, None, "hard")]
    tables = [
        per_model("full_and_hard", has_hard, columns),
        Table("full_and_hard_by_task", ["Model", "Task", *columns], rows, "By task", len(rows) > 30),
    ]
    draw = partial(figures.bars, board, {"Full": (None, "all"), "Hard": (None, "hard")})
    drawn = [Figure("full_and_hard", "Scores on all items and on the hard subset", draw)] if has_hard else []
    how = (
        "The gap is what a model loses on the hard subset. Models that "
        "took part in choosing it lose more than others would."
    )
    when_empty = "A hard subset is built once two models have answered a task of more items than `[hard] size`."
    return Section("hard", "Full and hard", how, tables, drawn, when_empty, notes)


def between_models(board: Board) -> Section:
    models = board.ranked if len(board.ranked) > 1 else []

    def matrix(name: str, metric: str, caption: str) -> Table:
        columns: dict[str, ModelColumn] = {m["model"]: partial(board.between, second=m, metric=metric) for m in models}
        return per_model(name, models, columns, caption=caption, is_folded=True)

    kappas = matrix("model_kappa", "cohen_kappa", "Cohen’s κ")
    tests = matrix("model_tests", "holm_p", "Paired tests, Holm-corrected p")
    figure = Figure("model_kappa", "Cohen’s κ between models", partial(figures.kappa, board))
    how = (
        "κ is agreement on which items are right, beyond what the two "
        "accuracies imply. A p below 0.05 tells two models apart."
    )
    how += " A difference’s interval counts the items of one shared case or option list as one draw."
    tables, finding = _steps(board)
    drawn = [figure] if board.is_choice else []
    return Section("between-models", "Model against model", how, [*tables, kappas, tests], drawn, finding=finding)


def _steps(board: Board) -> tuple[list[Table], str | None]:
    """Each model against the next one down."""
    rows: list[list[Cell]] = []
    clear = 0
    for ahead, behind in pairwise(board.ranked):
        first, second = sorted((ahead["model"], behind["model"]))  # a pair is published once
        if move := board.of({"model": first}, "difference", f"vs={second}"):
            rows.append([first, second, move, interval(move)])
            clear += move["ci_low"] is not None and (move["ci_low"] > 0 or move["ci_high"] < 0)
    table = Table("differences", ["Model", "Minus", "Difference", "95% interval"], rows, "Neighbours in the ranking")
    return [
        table
    ], f"Of the {len(rows)} gaps between neighbours, {clear} have an interval that excludes 0." if rows else None
