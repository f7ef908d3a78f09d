"""The report's sections, in their order."""

from tcmqa.core.language import _, joined
from tcmqa.release import public
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report import audit_sections, human_sections, model_sections, protocol_sections, slice_sections
from tcmqa.web.report.board import Board
from tcmqa.web.report.cost_section import cost
from tcmqa.web.report.leaderboard_section import leaderboard
from tcmqa.web.report.overlap_section import overlap
from tcmqa.web.report.series_section import checkpoints
from tcmqa.web.report.tables import Cell, Section, Table

# Their findings open the page, in this order.
HEADLINES = ("leaderboard", "common", "practitioners", "overlap", "keys", "quality")
DOCUMENT_STATUSES = {
    "ok": _("read"),
    "key": _("a key"),
    "page": _("a photo of a page"),
    "membership": _("marks the hard items"),
    "duplicate": _("a duplicate"),
    "no items": _("no items"),
    "failed": _("failed"),
}


def sections_of(board: Board, results: Results) -> list[Section]:
    tasks = results.rows("FROM tasks ORDER BY task")
    return [
        leaderboard(board, tasks, results.settings["report"]["show_published"]),
        slice_sections.common_items(board),
        checkpoints(board, results),
        overlap(board, results),
        audit_sections.key_audit(board, results),
        audit_sections.item_quality(board, results),
        slice_sections.own_slices(board, results),
        protocol_sections.between_protocols(board),
        protocol_sections.samples(board),
        model_sections.rotation(board),
        model_sections.measures(board),
        model_sections.size(board),
        model_sections.by_source(board),
        model_sections.channels(board),
        model_sections.multi_answer(board),
        cost(board, results),
        model_sections.calibration(board),
        model_sections.full_and_hard(board, tasks, results.rows("FROM hard_subsets ORDER BY task")),
        model_sections.between_models(board),
        human_sections.against_practitioners(board),
        human_sections.rater_agreement(board),
        human_sections.consensus(board),
        human_sections.difficulty(board),
        human_sections.item_agreement(board),
        human_sections.domains(board),
        human_sections.ratings(board),
        human_sections.composition(board, [row["step"] for row in results.rows("FROM funnel")], tasks),
    ]


def _licence(document: ResultRow) -> str:
    stated = [document["license"], None if document["redistribute"] else _("not for redistribution")]
    return joined("; ", filter(None, stated)) or _("not stated")


def provenance(results: Results) -> Section:
    """The same on every page."""

    def listed(name: str, caption: str, columns: list[str], rows: list[list[Cell]]) -> Table:
        counted = _("{caption} ({count:,})", caption=caption, count=len(rows))
        return Table(name, columns, rows, counted, is_folded=True, is_a_list=True)

    sources: list[list[Cell]] = [
        [d["path"], DOCUMENT_STATUSES.get(d["status"]), _licence(d), d["credit"], d["sha256"]]
        for d in public.documents(results)
    ]
    query = "SELECT model, name, signature FROM signatures JOIN models USING (model) ORDER BY model, protocol"
    signatures: list[list[Cell]] = [list(row.values()) for row in results.rows(query)]
    warnings: list[list[Cell]] = [[warning] for warning in public.warnings_on_input(results)]
    tables = [
        listed("sources", _("Sources"), [_("File"), _("Status"), _("Licence"), _("Credit"), "SHA-256"], sources),
        listed("signatures", _("Models and signatures"), [_("Model"), _("Name"), _("Signature")], signatures),
        listed("input", _("Input that is held, was rejected or needs a look"), [_("Warning")], warnings),
    ]
    how = _(
        "What these numbers were made from. "
        "`tcmqa verify` recomputes them from the stored replies and checks each hash."
    )
    return Section("provenance", _("Provenance"), how, tables)
