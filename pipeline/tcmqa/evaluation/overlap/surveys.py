"""Search files for a project's items without a model, and write clean copies of them."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import UsageError
from tcmqa.evaluation.overlap.clean_copies import Marks, write_without
from tcmqa.evaluation.overlap.findings import KINDS, MISSING, SEEN, UNREADABLE, Condition, Findings, Hit
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.scans import scan_file
from tcmqa.evaluation.overlap.targets import ITEM_COLUMNS
from tcmqa.evaluation.overlap.training_files import files_named, merged, stamp_of, training_data
from tcmqa_schemas.corpus import Item
from tcmqa_schemas.overlaps import OK, SKIPPED


@dataclass
class SurveyedFile:
    path: str
    findings: Findings
    copy: str | None = None
    removed: int = 0  # records; in text, lines
    why_no_copy: str | None = None

    @property
    def may_hold_more(self) -> bool:
        return self.findings.condition.status not in (OK, SKIPPED)

    @property
    def is_sound(self) -> bool:
        return not self.may_hold_more and not self.why_no_copy


@dataclass
class Survey:
    questions: dict[str, str]  # of all items, by id
    unsought: list[str]  # items with too little text to be sought
    files: list[SurveyedFile]

    @property
    def seen(self) -> set[str]:
        return {hit.item_id for file in self.files for hit in file.findings.hits if hit.kind in SEEN}


def survey(project: Project, patterns: Sequence[str], clean: Path | None = None, strict: bool = False) -> Survey:
    """`clean` is a folder for the copies. With `strict`, they lack the records of the weaker kinds too."""
    here = Path.cwd()
    listing = merged(files_named(here, pattern) for pattern in patterns)
    copies = _copies(project, [path for path in listing if not listing[path]], clean) if clean else {}
    items = corpus(project).columns(Item, *ITEM_COLUMNS)
    if not items:
        raise UsageError("the project has no items to search for; put exam files under sources/")
    matcher, files = Matcher(items), []
    for path, why_skipped in listing.items():
        name = str(path.relative_to(here) if path.is_relative_to(here) else path)
        if why_skipped:
            files.append(SurveyedFile(name, Findings(Condition(status=SKIPPED, reason=why_skipped))))
        else:
            files.append(_surveyed(path, name, matcher, copies.get(path), KINDS if strict else SEEN))
    return Survey({item[0]: item[2] for item in items}, matcher.unsought, files)


def _copies(project: Project, paths: list[Path], folder: Path) -> dict[Path, Path]:
    """Each keeps its path from the folder that the files have in common."""
    folder, present = folder.expanduser().absolute(), [path for path in paths if stamp_of(path)]
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the clean copies need a folder")
    shared = os.path.commonpath([path.parent for path in present]) if present else ""
    copies = {path: folder / path.relative_to(shared) for path in present}
    named = (project.root / file.location for file in training_data(project))
    kept = {path.resolve() for path in (*present, *named)}
    for copy in copies.values():
        if copy.resolve().is_relative_to(project.sources.resolve()):
            raise UsageError(f"{copy} would be under sources/, and read as an exam file; choose another folder")
        if copy.resolve() in kept:
            raise UsageError(f"{copy} would replace a training file; choose another folder")
        if os.path.lexists(copy):
            raise UsageError(f"{copy} exists already; remove it, or choose another folder")
    return copies


def _surveyed(path: Path, name: str, matcher: Matcher, copy: Path | None, kinds: Sequence[str]) -> SurveyedFile:
    if not (stamp := stamp_of(path)):
        return SurveyedFile(name, Findings(Condition(status=MISSING, reason="there is no such file, or it is a pipe")))
    with tempfile.TemporaryFile() as scratch:
        marks = Marks(scratch)

        def mark(hit: Hit) -> None:
            if copy and hit.kind in kinds:
                marks.add(hit)

        try:
            file = SurveyedFile(name, scan_file(path, matcher, name, mark))
        except OSError as error:
            return SurveyedFile(name, Findings(Condition(status=UNREADABLE, reason=error.strerror or str(error))))
        if not copy:
            return file
        if file.findings.condition.status != OK:
            file.why_no_copy = "what could not be read may hold items"
        elif stamp_of(path) != stamp:
            file.why_no_copy = "it changed while it was read"
        else:
            try:
                file.removed, file.copy = write_without(path, marks, copy), str(copy)
            except OSError as error:
                file.why_no_copy = f"{copy} cannot be written: {error.strerror or error}"
    return file
