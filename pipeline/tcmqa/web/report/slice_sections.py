"""The report's sections on other sets of items: those that the models have in common, and the maintainer's own."""

from tcmqa.core.language import _, joined
from tcmqa.evaluation.slices.slice_names import COMMON, COMMON_COVERAGE, NAMED
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report.board import Board, label_of, value_of
from tcmqa.web.report.model_sections import ModelColumn, column
from tcmqa.web.report.tables import RankRange, Section, Table, interval, per_model


def ranked_on(board: Board, slice_: str) -> list[ResultRow]:
    """Best first. Some may have no row in the leaderboard."""
    wanted = (board.protocol, board.task, "rank", slice_)
    return sorted(
        (rank for key, rank in board.numbers.items() if key[1:] == wanted), key=lambda r: (r["value"], r["model"])
    )


def ranking(board: Board, slice_: str, name: str, more: dict[str, ModelColumn], caption: str = "") -> Table:
    def could_rank(model: ResultRow) -> RankRange | None:
        best, worst = (value_of(board.of(model, end, slice_)) for end in ("rank_best", "rank_worst"))
        return RankRange(int(best), int(worst)) if best else None

    columns: dict[str, ModelColumn] = {
        _("Rank"): column(board, "rank", slice_),
        _("Score"): column(board, None, slice_),
        _("95% interval"): lambda model: interval(board.of(model, None, slice_)),
        _("Could rank"): could_rank,
    }
    return per_model(name, ranked_on(board, slice_), columns | more, caption=caption)


def tasks_left_out(board: Board, slice_: str) -> str | None:
    """Where a mean of tasks is over fewer of them on this slice."""
    ranked = ranked_on(board, slice_)
    if not board.is_macro or not ranked or not (mean := board.of(ranked[0], None, slice_)):
        return None
    tasks = sum(key[0] is None and key[3:] == ("items", "all") for key in board.numbers)
    if mean["n"] == tasks:
        return None
    return _(
        "The mean on the remaining items is over {count} of the {tasks} tasks, since the others have none left. "
        "Do not compare it with the mean on all items.",
        count=mean["n"],
        tasks=tasks,
    )


def common_items(board: Board) -> Section:
    more = {_("Rank on all items"): column(board, "rank"), _("Coverage"): column(board, "coverage")}
    how = _(
        "A model that lacks some replies, but has at least {share:.0%} of them, is ranked here with the "
        "complete ones, on the items that all of them answered.",
        share=COMMON_COVERAGE,
    )
    section = Section("common", _("Common items"), how, [ranking(board, COMMON.label, "common", more)])
    if ranked := ranked_on(board, COMMON.label):
        first = joined(", ", [rank["model"] for rank in ranked if rank["value"] == 1])
        section.finding = _(
            "On the items that these {count} models all answered, the first place goes to {first}.",
            count=len(ranked),
            first=first,
        )
        if size := board.corpus("items", COMMON.of(board.protocol)):
            section.finding = joined(" ", [section.finding, _("They are {count:,.0f} items.", count=size["value"])])
        if fewer := tasks_left_out(board, COMMON.label):
            section.finding = joined(" ", [section.finding, fewer])
    return section


def own_slices(board: Board, results: Results) -> Section:
    names, tables, notes, leaders = board.slices(NAMED), [], [], []
    for at, name in enumerate(names, 1):
        caption = _("{slice}: {count:,.0f} items", slice=label_of(name), count=value_of(board.corpus("items", name)))
        tables.append(ranking(board, name, f"slice_{at}", {_("Score on all items"): column(board)}, caption))
        notes.append(f"{label_of(name)}: `{results.settings['slices'][label_of(name)]['where']}`")
        if first := [rank["model"] for rank in ranked_on(board, name) if rank["value"] == 1]:
            leaders.append(
                _("On {slice}, the first place goes to {first}.", slice=label_of(name), first=joined(", ", first))
            )
    how = _("Sets of items that the maintainer chose. One that was chosen after seeing the scores proves little.")
    return Section("slices", _("Own slices"), how, tables, notes=notes, finding=joined(" ", leaders))
