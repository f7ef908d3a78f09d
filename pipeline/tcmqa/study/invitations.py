"""QR codes of sign-in links: a picture for each person, and one sheet to print and cut up.

They hold the codes, so they go beside the study's file, in a folder for its owner alone that nothing else reads.
"""

import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import jinja2
import segno

from tcmqa.core.language import LANGUAGES
from tcmqa.study.people import link
from tcmqa.study.phrases import words

_PIXELS_A_MODULE = 12
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Invitations:
    sheet: Path
    pictures: dict[str, Path]  # by name


@dataclass(frozen=True)
class _Card:
    name: str
    code: str
    svg: str


def write_invitations(study: Path, url: str, codes: dict[str, str]) -> Invitations:
    """`codes` is by name. Each call has a new folder, since an earlier one's codes cannot be made again."""
    folder, pictures, cards = _new_folder(study), {}, []
    for number, (name, code) in enumerate(codes.items(), 1):
        symbol = segno.make_qr(link(url, code), error="m")
        pictures[name] = folder / f"{number:03d}-{_as_file_name(name)}.png"
        symbol.save(str(pictures[name]), scale=_PIXELS_A_MODULE)
        cards.append(_Card(name, code, symbol.svg_inline(omitsize=True, light="#fff")))
    sheet = folder / "sheet.html"
    sheet.write_text(_sheet(url, cards), encoding="utf-8")
    return Invitations(sheet, pictures)


def _new_folder(study: Path) -> Path:
    parent = study.parent / "invitations"
    parent.mkdir(mode=0o700, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{study.stem}-{time.strftime('%Y%m%d-%H%M%S')}-", dir=parent))


def _as_file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:_LONGEST_NAME]


def _sheet(url: str, cards: list[_Card]) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("tcmqa.study"), autoescape=True, trim_blocks=True)
    languages = {language: words(language) for language in LANGUAGES}
    address = link(url, "").removesuffix("#")
    return templates.get_template("invitations.html").render(cards=cards, address=address, languages=languages)
