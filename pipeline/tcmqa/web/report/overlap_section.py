"""The report's section on items that models were trained on."""

from tcmqa.evaluation.slices.slice_names import SEEN, UNSEEN
from tcmqa.release.overlap_findings import exposures
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report.board import Board, value_of
from tcmqa.web.report.tables import Cell, Section, Table, interval, written


def overlap(board: Board, results: Results) -> Section:
    found = exposures(results, None if board.is_macro else board.task)
    findings, tables = [], []
    for exposure in found:
        finding = exposure.text[0].upper() + exposure.text[1:]
        if exposure.seen and not board.is_macro:
            tables.append(_on_both_sets(board, exposure.model))
            finding += _gaps(board, exposure.model)
        findings.append(f"{finding}.")
    how = (
        "An item is seen if one training record holds its question and its answer. Seen items may only be the easier "
        "ones, so compare the model’s gap with the other models’ on the same two sets."
    )
    text = " ".join(findings) + (" Each task’s page has the scores." if board.is_macro else "") if found else None
    return Section("overlap", "Overlap with training data", how, tables, when_empty=text, finding=text)


def _numbers(board: Board, model: ResultRow, owner: str) -> list[ResultRow | None]:
    seen, unseen = (kind.label if model["model"] == owner else kind.of(owner) for kind in (SEEN, UNSEEN))
    return [board.of(model, None, seen), board.of(model, None, unseen), board.of(model, "seen_gap", seen)]


def _on_both_sets(board: Board, owner: str) -> Table:
    rows: list[list[Cell]] = []
    for model in sorted(board.models, key=lambda model: model["model"] != owner):
        seen, unseen, gap = _numbers(board, model, owner)
        rows.append([model["model"], seen, unseen, gap, interval(gap) if gap else None])
    columns = ["Model", "Seen", "Unseen", "Gap", "95% interval"]
    return Table(f"seen_by_{owner}", columns, rows, f"On the items that {owner} has seen, and the others")


def _gaps(board: Board, owner: str) -> str:
    gaps = {model["model"]: gap for model in board.models if (gap := _numbers(board, model, owner)[2])}
    if not (own := gaps.pop(owner, None)):
        return ""
    told = f"; its score on those less that on the rest is {written(own)} points"
    if not gaps:
        return f"{told}, with no other model to compare"
    low, high = (written(pick(gaps.values(), key=value_of)) for pick in (min, max))
    return f"{told}, and the other models’ {low if low == high else f'from {low} to {high}'}"
