"""The report's section on items that models were trained on."""

from tcmqa.core.language import _, joined
from tcmqa.evaluation.slices.slice_names import SEEN, UNSEEN
from tcmqa.release.overlap_findings import exposures
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report.board import Board, value_of
from tcmqa.web.report.tables import Cell, Section, Table, interval, written


def overlap(board: Board, results: Results) -> Section:
    found = exposures(results, None if board.is_macro else board.task)
    findings, tables = [], []
    for exposure in found:
        findings.append(exposure.sentence)
        if exposure.seen and not board.is_macro:
            tables.append(_on_both_sets(board, exposure.model))
            findings += _gaps(board, exposure.model)
    if found and board.is_macro:
        findings.append(_("Each task’s page has the scores."))
    how = _(
        "An item is seen if one training record holds its question and its answer. Seen items may only be the easier "
        "ones, so compare the model’s gap with the other models’ on the same two sets."
    )
    return Section("overlap", _("Overlap with training data"), how, tables, finding=joined(" ", findings))


def _numbers(board: Board, model: ResultRow, owner: str) -> list[ResultRow | None]:
    seen, unseen = (kind.label if model["model"] == owner else kind.of(owner) for kind in (SEEN, UNSEEN))
    return [board.of(model, None, seen), board.of(model, None, unseen), board.of(model, "seen_gap", seen)]


def _on_both_sets(board: Board, owner: str) -> Table:
    rows: list[list[Cell]] = []
    for model in sorted(board.models, key=lambda model: model["model"] != owner):
        seen, unseen, gap = _numbers(board, model, owner)
        rows.append([model["model"], seen, unseen, gap, interval(gap)])
    columns = [_("Model"), _("Seen"), _("Unseen"), _("Gap"), _("95% interval")]
    return Table(
        f"seen_by_{owner}", columns, rows, _("On the items that {model} has seen, and the others", model=owner)
    )


def _gaps(board: Board, owner: str) -> list[str]:
    gaps = {model["model"]: gap for model in board.models if (gap := _numbers(board, model, owner)[2])}
    if not (own := gaps.pop(owner, None)):
        return []
    told = _("Seen minus unseen, its score differs by {gap} points.", gap=written(own))
    if not gaps:
        return [told, _("There is no other model to compare.")]
    low, high = (written(pick(gaps.values(), key=value_of)) for pick in (min, max))
    others = low if low == high else _("{low} to {high}", low=low, high=high)
    return [told, _("For the other models it is {gaps}.", gaps=others)]
