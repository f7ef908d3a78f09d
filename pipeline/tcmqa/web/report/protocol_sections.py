"""The report's sections on ways of asking: one protocol against the others, and repeated samples."""

from dataclasses import replace
from functools import partial

from tcmqa.core.config.protocols import DIRECT
from tcmqa.core.language import _
from tcmqa.evaluation.metrics.protocol_moves import against
from tcmqa.web.report import figures
from tcmqa.web.report.board import Board, label_of
from tcmqa.web.report.model_sections import ModelColumn, column, columns_of
from tcmqa.web.report.tables import (
    Figure,
    Section,
    Table,
    interval,
    per_model,
)


def between_protocols(board: Board) -> Section:
    """One table for each other protocol."""
    others = _other_protocols(board)
    tables = [_moves(board, *sorted((other, board.protocol), key=_default_first)) for other in others]
    draw = partial(figures.scores_by_protocol, board, others)
    how = _(
        "The same models and items, asked in other ways. A move whose interval holds 0 may be chance. Ranks are "
        "those of each leaderboard; places gained count only the models that are ranked under both protocols."
    )
    figure = Figure("protocols", _("Each model's score under each protocol"), draw)
    return Section("protocols", _("Is it the prompt?"), how, tables, [figure])


def _other_protocols(board: Board) -> list[str]:
    moved = (key[4] for key in board.numbers if key[1:4] == (board.protocol, board.task, "rank_change"))
    return sorted({label_of(str(slice_)) for slice_ in moved})


def _default_first(protocol: str) -> bool:
    return protocol != DIRECT


def _moves(board: Board, start: str, end: str) -> Table:
    before, after = replace(board, protocol=start), replace(board, protocol=end)
    move = column(after, "macro_difference" if board.is_macro else "difference", against(start))
    columns: dict[str, ModelColumn] = {
        _("Under {protocol}", protocol=start): column(before),
        _("Under {protocol}", protocol=end): column(after),
        _("Move"): move,
        _("95% interval"): lambda model: interval(cell) if isinstance(cell := move(model), dict) else None,
        _("Rank of all, {protocol}", protocol=start): column(before, "rank"),
        _("Rank of all, {protocol}", protocol=end): column(after, "rank"),
        _("Places gained"): column(after, "rank_change", against(start)),
    }
    in_both = [model for model in board.ranked if move(model)]
    return per_model(
        f"from_{start}_to_{end}", in_both, columns, caption=_("From {start} to {end}", start=start, end=end)
    )


def samples(board: Board) -> Section:
    measures = {
        _("Mean of samples"): "accuracy",
        _("Majority vote"): "accuracy_majority",
        _("Tied votes"): "majority_tie",
        _("Pairs that agree"): "sample_agreement",
        _("All agree"): "samples_unanimous",
    }
    sampled = [model for model in board.models if board.of(model, "accuracy_majority")]
    how = _(
        "Each item is asked several times, and its score is their mean. The majority vote scores the answer that "
        "most samples give. Low agreement means that one run's score owes much to luck."
    )
    return Section("samples", _("Repeated samples"), how, [per_model("samples", sampled, columns_of(board, measures))])
