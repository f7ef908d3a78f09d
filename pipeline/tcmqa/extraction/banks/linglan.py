"""The layout of LingLan's release (Hua et al., 2026)."""

from pathlib import PurePosixPath

# A task's format and what it asks for, by the end of its name.
_ENDINGS = {
    "_single_choice": ("single_choice", None),
    "_multiple_choice": ("multi_choice", None),
    "_fill_blank": ("cloze", None),
    "_entity_extraction": ("extraction", None),
}
_NAMES = {
    "tcm_licensing_examination": ("single_choice", None),
    "syndrome": ("open_label", "辨证"),
    "treatment_method": ("open_label", "治法"),
    "herbal_prescription": ("prescription", "处方"),
}


def linglan_task(task: str) -> tuple[str | None, str | None]:
    by_ending = (found for ending, found in _ENDINGS.items() if task.endswith(ending))
    return _NAMES.get(task) or next(by_ending, (None, None))


def full_set_of(path: str) -> str | None:
    """For a file under hardset/, where its full version would be."""
    parts = PurePosixPath(path).parts
    return "/".join("fullset" if part == "hardset" else part for part in parts) if "hardset" in parts else None
