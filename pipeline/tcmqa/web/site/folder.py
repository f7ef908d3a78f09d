"""Write a site."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tcmqa.core.progress import track
from tcmqa.core.storage.files import replacing, write_json
from tcmqa.errors import UsageError
from tcmqa.release.public import check_closed_sources
from tcmqa.release.results import Results
from tcmqa.release.withheld import withheld_from
from tcmqa.web.report.rendering import Setting
from tcmqa.web.site.pictures import as_webp, masked
from tcmqa.web.site.shown_sheets import Page, picture_path
from tcmqa.web.site.site_files import SiteFiles

SITE_MARKER = "tcmqa-site.json"


@dataclass(frozen=True)
class WrittenSite:
    files: int
    size: int
    withheld_items: int


def write_site(results: Results, folder: Path) -> WrittenSite:
    """Replaces an earlier site, and nothing else."""
    _check_folder(results, folder)
    check_closed_sources(results)
    site = SiteFiles(results, Setting.SITE, withheld_from(results))
    sizes: list[int] = []
    with replacing(folder.resolve()) as temporary:

        def write(name: str, content: bytes) -> None:
            (temporary / name).parent.mkdir(parents=True, exist_ok=True)
            sizes.append((temporary / name).write_bytes(content))

        with track("Writing the site", len(site.pages) + len(site.makers)) as advance:
            for name, make in site.pages.items():
                write(name, make())
                advance(1)
            for name in site.makers:
                write(f"data/{name}.js", site.data_file(name))
                advance(1)
        if site.sheets.unreadable:
            problems = "; ".join(sorted(site.sheets.unreadable)[:5])
            raise UsageError(
                f"the site would lack pages: {problems}. Run again, or use a named release, which keeps them"
            )
        pages = list(site.sheets.pictured)
        with track("Drawing pages", len(pages)) as advance, ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            for page, picture in zip(pages, pool.map(lambda page: _picture(site, page), pages), strict=True):
                write(picture_path(page), picture)
                advance(1)
        names = sorted([SITE_MARKER, *(path.name for path in temporary.iterdir())])
        write_json(temporary / SITE_MARKER, {"release_id": results.info["release_id"], "holds": names})
    return WrittenSite(len(sizes) + 1, sum(sizes), len(site.contents.withheld.items))


def _picture(site: SiteFiles, page: Page) -> bytes:
    picture, visible = site.sheets.source.picture(*page), site.sheets.pictured[page]
    return as_webp(picture if visible is None else masked(picture, visible))


def _check_folder(results: Results, folder: Path) -> None:
    if any(folder.resolve().is_relative_to((results.root / read).resolve()) for read in ("sources", "responses")):
        raise UsageError(f"{folder} is among the project's inputs, and the next run would read it; name another folder")
    if folder.is_file():
        raise UsageError(f"{folder} is a file; name a new folder")
    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    try:
        ours = json.loads((folder / SITE_MARKER).read_text(encoding="utf-8"))["holds"]
    except (OSError, ValueError, KeyError):
        ours = []
    if others := sorted(present - {*ours, ".DS_Store"}):
        raise UsageError(f"{folder} holds {others[0]}, which is not part of an earlier site; name a new folder")
