"""The report's section on checkpoints."""

from tcmqa.release.results import Results
from tcmqa.web.report.board import Board
from tcmqa.web.report.tables import Section


def checkpoints(board: Board, results: Results) -> Section:
    return Section("checkpoints", "Checkpoints", "", [])
