"""The report's sections on ways of asking: one protocol against the others, and repeated samples."""

from dataclasses import replace
from functools import partial

from tcmqa.evaluation.metrics.protocol_moves import against
from tcmqa.web.report.board import Board, label_of
from tcmqa.web.report.model_sections import ModelColumn, column, columns_of
from tcmqa.web.report.protocol_figure import scores_by_protocol
from tcmqa.web.report.tables import Figure, Section, Table, interval, per_model


def between_protocols(board: Board) -> Section:
    """One table for each other protocol. Moves are from that one to this page's."""
    others = _other_protocols(board)
    tables = [_moves(board, other) for other in others]
    draw = partial(scores_by_protocol, board, others)
    how = (
        "The same models and items, asked in other ways. A move whose interval holds 0 may be chance. Places are "
        "counted among the models that are ranked under both protocols."
    )
    figure = Figure("protocols", "Each model's score under each protocol", draw)
    return Section("protocols", "Is it the prompt?", how, tables, [figure])


def _other_protocols(board: Board) -> list[str]:
    moved = (key[4] for key in board.numbers if key[1:4] == (board.protocol, board.task, "rank_change"))
    return sorted({label_of(str(slice_)) for slice_ in moved})


def _moves(board: Board, other: str) -> Table:
    there = replace(board, protocol=other)
    move = column(board, "macro_difference" if board.is_macro else "difference", against(other))
    columns: dict[str, ModelColumn] = {
        f"Under {other}": column(there),
        f"Under {board.protocol}": column(board),
        "Move": move,
        "95% interval": lambda model: interval(cell) if isinstance(cell := move(model), dict) else None,
        f"Rank under {other}": column(there, "rank"),
        f"Rank under {board.protocol}": column(board, "rank"),
        "Places gained": column(board, "rank_change", against(other)),
    }
    in_both = [model for model in board.ranked if move(model)]
    return per_model(f"protocols_{other}", in_both, columns, caption=f"From {other} to {board.protocol}")


def samples(board: Board) -> Section:
    measures = {
        "Mean of samples": "accuracy",
        "Majority vote": "accuracy_majority",
        "Tied votes": "majority_tie",
        "Pairs that agree": "sample_agreement",
        "All agree": "samples_unanimous",
    }
    sampled = [model for model in board.models if board.of(model, "accuracy_majority")]
    how = (
        "Each item is asked several times, and its score is their mean. The majority vote scores the answer that "
        "most samples give. Low agreement means that one run's score owes much to luck."
    )
    return Section("samples", "Repeated samples", how, [per_model("samples", sampled, columns_of(board, measures))])
