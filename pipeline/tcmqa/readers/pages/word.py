"""Read .docx files, with the numbers and option letters that Word adds by itself."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml.ns import qn

from tcmqa.core import limits
from tcmqa.core.text.normal_forms import repair
from tcmqa.errors import InputError
from tcmqa.readers.pages.line import Line, Pages

_SYMBOLS = {
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    **dict.fromkeys(
        ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"),
        "一二三四五六七八九十",
    ),
}
_SHIFTED = {
    "superscript": str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
}
_INLINE = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-", qn("w:drawing"): "[图]"}


def read_docx(path: Path) -> Pages:
    limits.check_archive(path)
    try:
        document = docx.Document(str(path))
        texts = list(_blocks(document.element.body, _Numbering(document)))
    except Exception as error:  # python-docx passes on whatever its zip and XML readers raise
        raise InputError(f"not a readable .docx file: {error}") from None
    lines = [
        Line(1, number, repair(part).strip(" "))
        for number, text in enumerate(texts, 1)
        for part in text.split("\n")
        if part.strip()
    ]
    if long := next((line for line in lines if len(line.text) > limits.LINE_CHARACTERS), None):
        raise InputError(f"paragraph {long.number} has over {limits.LINE_CHARACTERS} characters")
    return Pages(1, lines, [])


def _blocks(parent: Any, numbering: "_Numbering") -> Iterator[str]:
    for child in parent:
        if child.tag == qn("w:p"):
            yield numbering.label(child) + _paragraph(child)
        elif child.tag == qn("w:tr"):
            cells = [list(_blocks(cell, numbering)) for cell in child.iterchildren(qn("w:tc"))]
            if len(cells) <= 2 and any(len(cell) > 2 for cell in cells):  # a table used as page columns
                yield from (text for cell in cells for text in cell)
            else:
                yield "\t".join(" ".join(cell).replace("\n", " ").strip() for cell in cells)
        elif child.tag in (qn("w:tbl"), qn("w:sdt"), qn("w:sdtContent")):
            yield from _blocks(child, numbering)


def _paragraph(paragraph: Any) -> str:
    text = ""
    for run in paragraph.iter(qn("w:r")):
        if (
            run.getparent().tag in (qn("w:del"), qn("w:moveFrom"))
            or run.find(f"{qn('w:rPr')}/{qn('w:strike')}") is not None
        ):
            continue
        part = "".join(child.text or "" if child.tag == qn("w:t") else _INLINE.get(child.tag, "") for child in run)
        text += part.translate(_SHIFTED.get(_value(run, "w:rPr", "w:vertAlign") or "", {}))
    return text


def _value(element: Any, *tags: str) -> str | None:
    found = element.find("/".join(map(qn, tags))) if element is not None else None
    return None if found is None else found.get(qn("w:val"))


class _Numbering:
    def __init__(self, document: Any) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in document.styles.element.iter(qn("w:style"))}
        self._lists: dict[str, Any] = {}
        self._definitions: dict[str, Any] = {}
        self._counts: dict[str, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()
        for relation in document.part.rels.values():
            if relation.reltype.endswith("/numbering"):
                root = relation.target_part.element
                self._lists = {entry.get(qn("w:numId")): entry for entry in root.iter(qn("w:num"))}
                self._definitions = {d.get(qn("w:abstractNumId")): d for d in root.iter(qn("w:abstractNum"))}

    def label(self, paragraph: Any) -> str:
        own = _value(paragraph, "w:pPr", "w:numPr", "w:numId") is not None
        source = paragraph if own else self._styles.get(_value(paragraph, "w:pPr", "w:pStyle"))
        list_id = _value(source, "w:pPr", "w:numPr", "w:numId") or ""
        definition_id = _value(self._lists.get(list_id), "w:abstractNumId") or ""
        if definition_id not in self._definitions:
            return ""
        depth = int(_value(source, "w:pPr", "w:numPr", "w:ilvl") or 0)
        levels = {int(level.get(qn("w:ilvl"))): level for level in self._definitions[definition_id].iter(qn("w:lvl"))}
        # Lists of one definition count on together, unless one overrides where it starts.
        counts = {level: count for level, count in self._counts.get(definition_id, {}).items() if level <= depth}
        counts[depth] = counts[depth] + 1 if depth in counts else int(_value(levels.get(depth), "w:start") or 1)
        for override in self._lists[list_id].iter(qn("w:lvlOverride")):
            start = _value(override, "w:startOverride")
            if start and override.get(qn("w:ilvl")) == str(depth) and (list_id, depth) not in self._started:
                counts[depth] = int(start)
        self._counts[definition_id] = counts
        self._started.add((list_id, depth))
        if _value(levels.get(depth), "w:numFmt") in ("bullet", "none", None):
            return ""

        def symbol(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            count, symbols = counts.get(level, 1), _SYMBOLS.get(_value(levels.get(level), "w:numFmt") or "", "")
            return symbols[count - 1] if 0 < count <= len(symbols) else str(count)

        return re.sub(r"%(\d)", symbol, _value(levels[depth], "w:lvlText") or "") + " "
