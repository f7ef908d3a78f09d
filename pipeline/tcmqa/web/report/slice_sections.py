"""The report's sections on other sets of items: those that the models have in common, and the maintainer's own."""

from tcmqa.evaluation.slices.slice_names import COMMON, COMMON_COVERAGE, NAMED
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report.board import Board, label_of, value_of
from tcmqa.web.report.model_sections import ModelColumn, column
from tcmqa.web.report.tables import Section, Table, interval, per_model


def ranked_on(board: Board, slice_: str) -> list[ResultRow]:
    """Best first. Some may have no row in the leaderboard."""
    wanted = (board.protocol, board.task, "rank", slice_)
    return sorted(
        (rank for key, rank in board.numbers.items() if key[1:] == wanted), key=lambda r: (r["value"], r["model"])
    )


def ranking(board: Board, slice_: str, name: str, more: dict[str, ModelColumn], caption: str = "") -> Table:
    def could_rank(model: ResultRow) -> str | None:
        best, worst = (value_of(board.of(model, end, slice_)) for end in ("rank_best", "rank_worst"))
        return f"{best:.0f}–{worst:.0f}" if best != worst else None

    columns: dict[str, ModelColumn] = {
        "Rank": column(board, "rank", slice_),
        "Score": column(board, None, slice_),
        "95% interval": lambda model: interval(board.of(model, None, slice_) or {"ci_low": None}),
        "Could rank": could_rank,
    }
    return per_model(name, ranked_on(board, slice_), columns | more, caption=caption)


def common_items(board: Board) -> Section:
    more = {"Rank on all items": column(board, "rank"), "Coverage": column(board, "coverage")}
    how = (
        f"A model that lacks some replies, but has at least {COMMON_COVERAGE:.0%} of them, is ranked here with the "
        "complete ones, on the items that all of them answered."
    )
    section = Section("common", "Common items", how, [ranking(board, COMMON.label, "common", more)])
    if ranked := ranked_on(board, COMMON.label):
        size = board.corpus("items", COMMON.of(board.protocol))
        items = f"the {size['value']:,.0f} items" if size else "the items"
        first = " and ".join(rank["model"] for rank in ranked if rank["value"] == 1)
        section.finding = f"On {items} that these {len(ranked)} models all answered, the first place goes to {first}."
    return section


def own_slices(board: Board, results: Results) -> Section:
    names, tables, notes, leaders = board.slices(NAMED), [], [], []
    for at, name in enumerate(names, 1):
        size = f"{value_of(board.corpus('items', name)):,.0f} items"
        tables.append(
            ranking(board, name, f"slice_{at}", {"Score on all items": column(board)}, f"{label_of(name)}: {size}")
        )
        notes.append(f"{label_of(name)}: `{results.settings['slices'][label_of(name)]['where']}`")
        if first := [rank["model"] for rank in ranked_on(board, name) if rank["value"] == 1]:
            leaders.append(f"on {label_of(name)} to {' and '.join(first)}")
    how = "Sets of items that the maintainer chose. One that was chosen after seeing the scores proves little."
    return Section(
        "slices", "Own slices", how, tables, notes=notes, finding=f"The first place goes {'; '.join(leaders)}."
    )
