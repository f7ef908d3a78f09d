"""Write the quick report, which every run publishes."""

from pathlib import Path
from typing import Annotated

from tcmqa.core.project import Folders
from tcmqa.core.stage import Workbench, stage
from tcmqa.core.storage.files import locked, remove, replacing, visible_files
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.release.publication import release
from tcmqa.release.results import LATEST, PARTIAL, Results
from tcmqa.web.report.rendering import Setting
from tcmqa.web.report.report_files import ReportFiles
from tcmqa_schemas.tables import TableRow, table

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


def write_report(results: Results, folder: Path) -> None:
    for name, make in ReportFiles(results, Setting.REPORT).files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(make())
    (folder / _STAMP).write_text(results.info["release_id"])
