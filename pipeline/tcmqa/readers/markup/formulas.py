"""Equations in one line of text: Word's (OMML) and the web's (MathML)."""

import re
from typing import Any

from tcmqa.readers.markup.shown_text import UNREADABLE
from tcmqa.readers.scripts import lowered, raised

OMML = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ONE_TERM = re.compile(r"[\w.]+|\([^()]*\)")
_HOLDS_TEXT_IN_ORDER = {"oMathPara", "oMath", "r", "e", "num", "den", "sub", "sup", "deg", "lim", "fName", "box"}
_MATHML_IN_ORDER = {"math", "mrow", "mi", "mn", "mo", "mtext", "mstyle", "semantics", "mpadded", "mspace"}
_OVERLINE = "\u0304"


def fraction(above: str, below: str) -> str:
    return f"{_term(above)}/{_term(below)}"


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def omml_text(element: Any, before: str = "") -> str:
    """What cannot be put in one line, such as a matrix, is unreadable. `before` is the text that it follows."""
    name = str(element.tag).removeprefix(OMML)
    if name in ("t", f"{_WORD}t"):
        return element.text or ""
    if name.endswith("Pr") or name in (f"{_WORD}del", f"{_WORD}moveFrom"):
        return ""
    if name in _HOLDS_TEXT_IN_ORDER or name.startswith(_WORD):
        text = ""
        for child in element:
            text += omml_text(child, text or before)
        return text
    gap = " " if name == "f" and before[-1:].isdigit() else ""  # one and a half is not 11/2
    return gap + _construct(name, element)


def _construct(name: str, element: Any) -> str:
    def part(child: str) -> str:
        return "".join(map(omml_text, element.iterchildren(OMML + child)))

    def setting(child: str, default: str) -> str:
        found = element.find(f"{OMML}{name}Pr/{OMML}{child}")
        return default if found is None else found.get(f"{OMML}val", "")

    scripts = lowered(part("sub")) + raised(part("sup"))
    match name:
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + scripts
        case "sPre":
            return scripts + part("e")
        case "f" if setting("type", "bar") != "noBar":
            return fraction(part("num"), part("den"))
        case "rad":
            return f"{raised(part('deg'))}√{_term(part('e'))}"
        case "d":
            inside = setting("sepChr", "|").join(map(omml_text, element.iterchildren(f"{OMML}e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "nary":
            return setting("chr", "∫") + scripts + part("e")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow":
            return part("e") + lowered(part("lim"))
        case "acc":
            return part("e") + setting("chr", "\u0302")
        case "bar":
            return part("e") + _OVERLINE
    return UNREADABLE


def mathml_text(node: Any) -> str:
    if node.is_text_node:
        return str(node.text_content.strip())
    if node.is_comment_node or node.tag.startswith("annotation"):
        return ""
    if node.tag in _MATHML_IN_ORDER:
        return "".join(map(mathml_text, node.iter(include_text=True)))
    match node.tag, [mathml_text(child) for child in node.iter() if child.is_element_node]:
        case "msup", [base, exponent]:
            return base + raised(exponent)
        case "msub", [base, index]:
            return base + lowered(index)
        case "msubsup", [base, index, exponent]:
            return base + lowered(index) + raised(exponent)
        case "mfrac", [above, below]:
            return fraction(above, below)
        case "msqrt", parts:
            return f"√{_term(''.join(parts))}"
        case "mover", [base, "¯" | "‾" | "ˉ"]:
            return base + _OVERLINE
    return UNREADABLE
