"""The report's first section."""

from functools import partial

from tcmqa.core.language import _, joined
from tcmqa.inference.paper_models import published_score
from tcmqa.release.results import ResultRow
from tcmqa.web.report import figures
from tcmqa.web.report.board import Board
from tcmqa.web.report.model_sections import ModelColumn, column
from tcmqa.web.report.tables import (
    Amount,
    Cell,
    Figure,
    RankRange,
    Section,
    Table,
    as_text,
    interval,
    per_model,
    size_of,
    written,
)

_PAPER = _("TCMQA paper †")
_HOW = _("Scores are percent. Only a model that has all its replies is ranked.")
_COULD_RANK = _("“Could rank” spans the places that paired tests with Holm’s correction cannot tell apart.")


def leaderboard(board: Board, tasks: list[ResultRow], show_published: bool) -> Section:
    columns = _columns(board, tasks)
    if show_published and board.is_choice:
        columns[_PAPER] = _published
    rows = [[cell(model) for cell in columns.values()] for model in board.models]
    table = Table("leaderboard", list(columns), rows + (_references(board, list(columns)) if rows else []))
    drawn = [Figure("leaderboard", _("Scores with their 95% intervals"), partial(figures.scores, board))]
    if board.corpus("items", "single") and board.corpus("items", "multi"):
        slices = {_("All"): "all", _("Single-answer"): "single", _("Multi-answer"): "multi"}
        draw = partial(figures.bars, board, {label: (None, slice_) for label, slice_ in slices.items()})
        drawn.append(Figure("answer_types", _("Accuracy by answer type"), draw))
    note = _(
        "† Accuracy that the TCMQA authors published. It is from another corpus, and not comparable item for item."
    )
    return Section(
        "leaderboard",
        _("Leaderboard"),
        joined(" ", [_HOW, _COULD_RANK]) if _("Could rank") in table.columns else _HOW,
        [table, _estimates(board)],
        drawn if rows else [],
        when_empty=_("No model has been scored. Add one with `tcmqa models add NAME`, then `tcmqa run`."),
        notes=[note] if _PAPER in table.columns else [],
        finding=_who_leads(board),
    )


def _columns(board: Board, tasks: list[ResultRow]) -> dict[str, ModelColumn]:
    return {
        _("Rank"): lambda model: board.of(model, "rank") or Amount(None, _("unranked")),
        _("Model"): lambda model: model["model"],
        board.measure_name: column(board),
        _("95% interval"): lambda model: interval(board.of(model), is_drawn=True),
        _("Could rank"): lambda model: RankRange(model["rank_best"], model["rank_worst"]) if model["rank"] else None,
        _("Coverage"): lambda model: None if model["rank"] else board.of(model, "coverage"),
        _("Single"): column(board, None, "single"),
        _("Multi"): column(board, None, "multi"),
        _("Subset"): column(board, None, "subset"),
        board.versus_human: column(board, "difference", "subset"),
        **{task["task"]: partial(board.in_task, task=task) for task in tasks if board.is_macro},
        _("Family"): lambda model: model["family"],
        _("Fine-tune"): _kind_of_fine_tune,
        _("Size (B)"): size_of,
    }


def _references(board: Board, columns: list[str]) -> list[list[Cell]]:
    slices = {"Accuracy": "all", "Single": "single", "Multi": "multi", "Subset": "subset"}
    majority: dict[str, Cell] = {"Model": board.human_name, "Subset": board.human()}
    chance: dict[str, Cell] = {name: board.corpus("chance", slice_) for name, slice_ in slices.items()}
    chance["Model"] = _("Chance")
    return [] if board.protocol == "rotation" else [list(map(cells.get, columns)) for cells in (majority, chance)]


def _published(model: ResultRow) -> Amount | None:
    paper = None if model["is_fine_tune"] else published_score(model["name"])
    return Amount(round(paper.all / 100, 4), f"{paper.all:.2f}") if paper else None


def _kind_of_fine_tune(model: ResultRow) -> str | None:
    if model["adapter"]:
        return "LoRA"
    return _("checkpoint") if model["is_fine_tune"] else None


def _estimates(board: Board) -> Table:
    columns: dict[str, ModelColumn] = {
        _("Estimate"): lambda model: board.of(model, model["metric"]),
        _("95% interval"): lambda model: interval(board.of(model, model["metric"]), is_drawn=True),
        _("Share of items asked"): column(board, "coverage"),
    }
    best_first = sorted(board.estimated, key=lambda model: -model["value"])
    return per_model("estimates", best_first, columns, caption=_("Estimated from a sample, and not ranked"))


def _who_leads(board: Board) -> str | None:
    if not board.ranked or not (score := board.of(board.ranked[0])):
        return None
    first = joined(", ", [model["model"] for model in board.ranked if model["rank"] == 1])
    facts = {"model": first, "score": written(score), "interval": as_text(interval(score))}
    if len(board.ranked) == 1:
        return _("{model} scores {score}% (95% interval {interval}).", **facts)
    leads = _(
        "First of {count} models: {model}, with {score}% (95% interval {interval}).", count=len(board.ranked), **facts
    )
    could_lead = sum(model["rank_best"] == 1 for model in board.ranked)
    if could_lead == 1:
        return joined(" ", [leads, _("Paired tests leave no other model a claim to first place.")])
    return joined(" ", [leads, _("Paired tests leave first place open among {count} models.", count=could_lead)])
