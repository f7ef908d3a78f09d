"""Write the report: a page per task and protocol, with its figures."""

import re
import shutil
from pathlib import Path
from typing import Annotated, Any

import jinja2
from markupsafe import Markup, escape

from tcmqa.core.project import Folders
from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.files import locked, remove, replacing, visible_files
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.release import public
from tcmqa.release.publication import release
from tcmqa.release.release_warnings import partial_notice
from tcmqa.release.results import LATEST, PARTIAL, Results
from tcmqa.web.report import audit_sections, canvas, human_sections, model_sections, protocol_sections, slice_sections
from tcmqa.web.report.board import Board, boards
from tcmqa.web.report.cost_section import cost
from tcmqa.web.report.overlap_section import overlap
from tcmqa.web.report.series_section import checkpoints
from tcmqa.web.report.tables import Section, interval, written
from tcmqa_schemas.tables import TableRow, table

STATIC = Path(__file__).with_name("static")
_STAMP = "release-id.txt"


def report_folder(root: Path, name: str) -> Path:
    return root / "results" / ("report" if name == LATEST else f"{name}-report")


@table("files")
class ReportFile(TableRow):
    """A file of the report"""

    path: Annotated[str, "Its path in the report's folder"]


@stage(reads=[release], tables=[ReportFile])
def report(work: Workbench, release: Built) -> Output:
    """One row per file of the static report in results/report/."""
    folder = publish_report(work.root, release.facts["name"], anew=True)
    files = [ReportFile(work.pin(path).relative_to(folder).as_posix()) for path in visible_files(folder)]
    return Output({ReportFile: files}, {"release_id": release.facts["release_id"]})


def publish_report(root: Path, name: str, anew: bool = False) -> Path:
    """Bring the report of `latest` or `partial` up to date."""
    folder = report_folder(root, name)
    with locked(Folders(root).lock("report")), Results(root, name) as results:
        stamp = folder / _STAMP
        if anew or not stamp.exists() or stamp.read_text() != results.info["release_id"]:
            with replacing(folder) as temporary:
                write_report(results, temporary)
        if not results.info["is_partial"]:
            remove(report_folder(root, PARTIAL))
    return folder


def templates(*packages: str) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "tcmqa.web.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"written": written, "interval": interval, "with_code": _with_code}
    return environment


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def sections_of(board: Board, results: Results) -> list[Section]:
    tasks = results.rows("FROM tasks ORDER BY task")
    on_models = [
        protocol_sections.between_protocols,
        protocol_sections.samples,
        model_sections.rotation,
        model_sections.measures,
        model_sections.size,
        model_sections.by_source,
        model_sections.channels,
        model_sections.multi_answer,
    ]
    on_people = [
        human_sections.against_practitioners,
        human_sections.rater_agreement,
        human_sections.consensus,
        human_sections.difficulty,
        human_sections.item_agreement,
        human_sections.domains,
        human_sections.ratings,
    ]
    sections = [
        model_sections.leaderboard(board, tasks, results.settings["report"]["show_published"]),
        slice_sections.common_items(board),
        checkpoints(board, results),
        overlap(board, results),
        audit_sections.key_audit(board, results),
        audit_sections.item_quality(board, results),
        slice_sections.own_slices(board, results),
        *(section(board) for section in on_models),
        cost(board, results),
        model_sections.calibration(board),
        model_sections.full_and_hard(board, tasks, results.rows("FROM hard_subsets ORDER BY task")),
        model_sections.between_models(board),
        *(section(board) for section in on_people),
        human_sections.composition(board, [row["step"] for row in results.rows("FROM funnel")], tasks),
    ]
    return [section for section in sections if section.tables or section.when_empty]


def write_report(results: Results, folder: Path) -> None:
    shutil.copytree(STATIC, folder / "static")
    (folder / "figures").mkdir()
    all_boards, partial = boards(results), partial_notice(results)
    shared: dict[str, Any] = {
        "info": results.info,
        "partial": partial,
        "boards": all_boards,
        "model_warnings": public.warnings_on_models(results),
        "input_warnings": public.warnings_on_input(results),
        "documents": public.documents(results),
        "signatures": results.rows(
            "SELECT model, name, signature FROM signatures JOIN models USING (model) ORDER BY model, protocol"
        ),
    }
    page = templates().get_template("report.html")
    for board in all_boards:
        sections = sections_of(board, results)
        prefix = "" if board.page == "index" else f"{board.page}-"
        for figure in (figure for section in sections for figure in section.figures):
            with canvas.drawing():
                canvas.save(figure.draw(), folder / "figures" / f"{prefix}{figure.name}", partial and "Partial run")
        (folder / f"{board.page}.html").write_text(
            page.render(shared, board=board, sections=sections, prefix=prefix), encoding="utf-8"
        )
    (folder / _STAMP).write_text(results.info["release_id"])
