"""The project's rules for matching labels, with the user's synonym table."""

import re

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed
from tcmqa.core.text.encodings import decode
from tcmqa.errors import InputError, UsageError
from tcmqa.formats import Rules
from tcmqa.formats.label_matcher import normal_label

_CELL_SEPARATOR = re.compile(r"[,，;；\t、]")
_NO_LABEL = ("", "null")


def read_label_file(project: Project, setting: str, path: str) -> list[list[str]]:
    try:
        text = decode((project.root / path).read_bytes())
    except (OSError, InputError) as error:
        raise UsageError(
            f'tcmqa.toml: {setting} = "{path}" cannot be read: {getattr(error, "strerror", error)}'
        ) from None
    rows = ([cell.strip(' "') for cell in _CELL_SEPARATOR.split(line)] for line in text.splitlines())
    return [row for row in rows if any(row) and not row[0].startswith("#")]


@Observed
def matching_rules(project: Project) -> Rules:
    """A line of the table is a label and a synonym of it; further cells are remarks. Synonymy is transitive."""
    settings = project.config.scoring
    groups: dict[str, list[str]] = {}
    for row in read_label_file(project, "scoring.synonyms", settings.synonyms) if settings.synonyms else []:
        pair = [normal_label(cell) for cell in row[:2]]
        if len(pair) == 2 and not set(pair) & set(_NO_LABEL):
            label, standard = (groups.setdefault(name, [name]) for name in pair)
            if label is not standard:
                standard += label
                groups |= dict.fromkeys(label, standard)
    if settings.synonyms and not groups:
        raise UsageError(f'tcmqa.toml: scoring.synonyms = "{settings.synonyms}" has no line like `心悸,心慌`')
    return Rules(settings.tau, {label: group[0] for label, group in groups.items()}, settings.rules)
