"""Find a text in what it was made from by leaving things out, such as markup, a bracket or line breaks."""

import re

from tcmqa.readers.pages.line import PICTURE

Stretch = tuple[int, int]
_ANCHOR = 6  # characters
_PICTURE_TAG = re.compile(r"<img\b[^<>]*>|!\[[^\[\]]*\]\([^()]*\)", re.IGNORECASE)


def stretches_of(wanted: str, printed: str, start: int = 0) -> list[Stretch] | None:
    """None unless each of its letters and digits is printed there, in order."""
    if (found := printed.find(wanted, start)) >= 0:
        return [(found, found + len(wanted))]
    if PICTURE in wanted and PICTURE not in printed:
        for tag in _PICTURE_TAG.findall(printed, start):
            wanted = wanted.replace(PICTURE, tag, 1)
    stretches: list[Stretch] = []
    at, reached = 0, start
    while at < len(wanted):
        found = -1 if wanted[at].isspace() else _next_place(wanted[at : at + _ANCHOR], printed, reached)
        if found < 0 and wanted[at].isalnum():
            return None
        if found < 0:
            at += 1
            continue
        first = stretches.pop()[0] if stretches and not printed[reached:found].strip() else found
        reached = found
        while at < len(wanted) and printed[reached : reached + 1] == wanted[at]:
            at, reached = at + 1, reached + 1
        stretches.append((first, reached))
    return stretches or None


def _next_place(anchor: str, printed: str, start: int) -> int:
    """Where most of it is printed, so that a letter is not taken for the same one in a tag."""
    for length in range(len(anchor), 0, -1):
        if (found := printed.find(anchor[:length], start)) >= 0:
            return found
    return -1
