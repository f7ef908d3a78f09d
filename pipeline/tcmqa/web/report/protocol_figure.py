"""Each model's score under each protocol."""

from dataclasses import replace
from typing import Any

from tcmqa.web.report.board import Board
from tcmqa.web.report.canvas import PALETTE
from tcmqa.web.report.figures import model_rows, score_axis

_MARKERS = "osD^vPX"


def scores_by_protocol(board: Board, others: list[str]) -> Any:
    protocols = sorted([board.protocol, *others])  # so that each looks the same on every page
    figure, axes = model_rows(board.ranked, 0.12 + 0.1 * len(protocols))
    for at, protocol in enumerate(protocols):
        under = replace(board, protocol=protocol)
        offset = 0.7 * ((at + 0.5) / len(protocols) - 0.5)
        scored = {row + offset: under.of(model) for row, model in enumerate(board.ranked) if under.of(model, "rank")}
        scores, lows, highs = (
            [100 * number[name] for number in scored.values() if number] for name in ("value", "ci_low", "ci_high")
        )
        colour, marker = PALETTE[at % len(PALETTE)], _MARKERS[at % len(_MARKERS)]
        axes.hlines(list(scored), lows, highs, color=colour, linewidth=1.5, alpha=0.55)
        axes.plot(scores, list(scored), marker, color=colour, markersize=4.5, label=protocol, clip_on=False)
    axes.set_xlabel(score_axis(board))
    figure.legend(loc="outside upper center", ncols=min(len(protocols), 5))
    return figure
