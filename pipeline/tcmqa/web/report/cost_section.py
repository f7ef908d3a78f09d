"""The report's section on tokens and cost."""

from tcmqa.release.results import Results
from tcmqa.web.report.board import Board
from tcmqa.web.report.tables import Section


def cost(board: Board, results: Results) -> Section:
    return Section("cost", "Tokens and cost", "", [])
