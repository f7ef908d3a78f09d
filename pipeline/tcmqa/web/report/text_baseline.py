"""The report's section on practitioners, for a task that is answered as text."""

from functools import partial

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.language import _, joined
from tcmqa.web.report import figures
from tcmqa.web.report.board import Board
from tcmqa.web.report.tables import Cell, Figure, Section, Table, written


def against_the_mean(board: Board, tables: list[Table]) -> Section:
    how = _(
        "The subset is the items that all their raters answered. Their texts are scored as models’ replies are. "
        "Texts have no majority, so an item’s score is the mean over its raters, and the test is a paired t-test."
    )
    caption = _("Subset scores, with the practitioners’ mean as a line")
    drawn = [Figure("against_practitioners", caption, partial(figures.scores, board, "subset"))] if board.ranked else []
    shown = [*tables, _all_measures(board)]
    return Section("practitioners", _("Against practitioners"), how, shown, drawn, finding=_finding(board))


def _all_measures(board: Board) -> Table:
    own = (
        row for key, row in board.numbers.items() if (key[0], key[2], key[4]) == (PRACTITIONERS, board.task, "subset")
    )
    names = sorted(row["metric"] for row in own if row["metric"] != "one_label_share")
    rows: list[list[Cell]] = [[m["model"], *(board.of(m, name, "subset") for name in names)] for m in board.ranked]
    rows.append([board.human_name, *map(board.human, names)])
    return Table("against_practitioners_measures", [_("Model"), *names], rows, _("All measures"))


def _finding(board: Board) -> str | None:
    mean = board.human()
    scores = [score for model in board.ranked if (score := board.of(model, None, "subset"))]
    if not mean or not scores:
        return None
    best = max(scores, key=lambda score: score["value"])
    sign = "%" if mean["unit"] == "share" else ""  # a plug-in's measure is a plain number
    compared = _(
        "On the {items:,} items that practitioners answered, they score {mean} on average, "
        "and the best model there, {model}, {best}.",
        items=mean["n"],
        mean=written(mean) + sign,
        model=best["model"],
        best=written(best) + sign,
    )
    ahead, behind = board.told_apart_from_practitioners()
    tested = _("Models significantly ahead of them: {ahead}; behind them: {behind}.", ahead=ahead, behind=behind)
    return joined(" ", [compared, tested])
