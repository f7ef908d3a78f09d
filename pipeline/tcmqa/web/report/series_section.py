"""The report's section on checkpoints."""

from functools import partial

from tcmqa.core.language import _, joined
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report import curves
from tcmqa.web.report.board import Board
from tcmqa.web.report.curves import Series
from tcmqa.web.report.tables import (
    Cell,
    Figure,
    Section,
    Table,
    interval,
)

_COLUMNS = [_("Series"), _("Step"), _("Model"), _("Score"), _("95% interval"), _("Coverage")]
_MOST_OPEN_ROWS = 40


def checkpoints(board: Board, results: Results) -> Section:
    models = results.rows("FROM models ORDER BY model")
    names = sorted({model["series"] for model in board.models if model["series"]})
    every_series = [_series(board, name) for name in names]
    rows = [row for series in every_series for row in _rows(board, series)]
    table = Table("checkpoints", _COLUMNS, rows, is_folded=len(rows) > _MOST_OPEN_ROWS)
    figure = Figure("checkpoints", _("Score by training step"), partial(curves.by_step, board, every_series))
    how = _(
        "Each line follows one training run, with 95% intervals; a dashed line is the model that it started from. "
        "The best of many checkpoints owes part of its lead to chance, so confirm it on other items."
    )
    notes = [note for series in every_series for note in _notes(series, models)]
    return Section("checkpoints", _("Checkpoints"), how, [table], [figure], notes=notes)


def _series(board: Board, name: str) -> Series:
    members = sorted((m for m in board.models if m["series"] == name), key=lambda m: (m["step"], m["model"]))
    if start := next((model for model in members if not model["is_fine_tune"]), None):
        return Series(name, [model for model in members if model is not start], start)
    # An adapter's `revision` is that of its base.
    revisions = {model["revision"] if model["adapter"] else None for model in members}
    bases = [m for m in board.ranked if m["revision"] and {m["revision"]} == revisions and not m["adapter"]]
    bases.sort(key=lambda model: (model["dtype"] != members[0]["dtype"], model["model"]))
    return Series(name, members, next(iter(bases), None))


def _rows(board: Board, series: Series) -> list[list[Cell]]:
    def row(step: str, model: ResultRow) -> list[Cell]:
        score, coverage = board.of(model), None if model["rank"] else board.of(model, "coverage")
        return [series.name, step, model["model"], score, interval(score), coverage]

    start = [row(_("base"), series.base)] if series.base else []
    return [*start, *(row(str(model["step"]), model) for model in series.checkpoints)]


def _notes(series: Series, models: list[ResultRow]) -> list[str]:
    drawn = {model["model"] for model in (*series.checkpoints, series.base) if model}
    lacking = sorted(m["step"] for m in models if m.get("series") == series.name and m["model"] not in drawn)
    notes: list[str] = []
    if lacking:
        notes.append(
            _("{series} has no score here at step {steps}.", series=series.name, steps=joined(", ", map(str, lacking)))
        )
    if not all(model["rank"] for model in series.checkpoints):
        notes.append(
            _(
                "The hollow points of {series} lack replies to some items, and are left off its line.",
                series=series.name,
            )
        )
    if not series.base:
        notes.append(
            _("The base of {series} is not scored here. Add it, to see what the training changed.", series=series.name)
        )
    return notes
