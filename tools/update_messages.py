"""Bring the .po files up to date with the code. A new Traditional entry is drafted from the Simplified one."""

from collections.abc import Iterator
from pathlib import Path

import opencc
from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

import tcmqa
from stored_wordings import wordings_in
from tcmqa.core.language.catalogues import BROWSER, PAGES, STORED, STUDY, catalogue_path, translations
from tcmqa.study.phrases import PHRASES

PACKAGE = Path(tcmqa.__file__).parent
_CONVERTER = opencc.OpenCC("s2twp")
# OpenCC takes these for terms of programming.
_NOT_AS_CONVERTED = {
    "引數": "參數",
    "支援": "支持",
    "質量": "品質",
    "連線": "連接",
    "介面卡": "適配器",
    "型別": "類型",
    "“": "「",
    "”": "」",
}
_WRITES_REASONS = (
    "extraction/**/*.py",
    "readers/**/*.py",
    "corpus/*.py",
    "core/text/*.py",
    "evaluation/overlap/training_files.py",
    "evaluation/overlap/overlap_stage.py",
    "evaluation/audit/key_audit.py",
    "evaluation/metrics/definitions.py",
    "evaluation/predictions/coverage.py",
    "evaluation/scores/model_scores.py",
    "release/lineage.py",
    "release/key_findings.py",
    "release/review/*.py",
    "web/desk/routes.py",
    "release/sheets/*.py",
    "web/viewer/*.py",
)


def _marked(method: str, pattern: str, function: str) -> Iterator[str]:
    for file in sorted(PACKAGE.glob(pattern)):
        options = {"template_string": True, "silent": "false"}
        for _line, message, *_ in extract_from_file(method, file, {function: None}, options=options):
            yield str(message)


def in_the_code() -> dict[str, list[str]]:
    """By domain."""
    writers = sorted(file for pattern in _WRITES_REASONS for file in PACKAGE.glob(pattern))
    found = {
        PAGES: [*_marked("python", "**/*.py", "_"), *_marked("jinja2.ext:babel_extract", "web/templates/*.html", "_")],
        BROWSER: list(_marked("javascript", "web/static/*/*.js", "t")),
        STUDY: list(PHRASES.values()),
        STORED: [wording for file in writers for wording in wordings_in(file)],
    }
    return {domain: list(dict.fromkeys(messages)) for domain, messages in found.items()}


def write(domain: str, language: str, messages: dict[str, str]) -> None:
    catalogue = Catalog(language.replace("-", "_"), domain, header_comment="", project="tcmqa", fuzzy=False)
    for english, translated in messages.items():
        catalogue.add(english, translated).flags.clear()
    path = catalogue_path(domain, language)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        # Babel's own header has the time of writing, which would change every file each time.
        header = (
            f'msgid ""\nmsgstr ""\n"Language: {catalogue.locale}\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'
        )
        file.write(header.encode())
        write_po(file, catalogue, width=0, omit_header=True, no_location=True)


def _traditional(simplified: str) -> str:
    text = _CONVERTER.convert(simplified)
    for converted, wanted in _NOT_AS_CONVERTED.items():
        text = text.replace(converted, wanted)
    return text


def main() -> None:
    for domain, messages in in_the_code().items():
        known, known_traditional = translations(domain, "zh-Hans"), translations(domain, "zh-Hant")
        simplified = {english: known.get(english, "") for english in messages}
        drafts = {english: _traditional(text) for english, text in simplified.items()}
        write(domain, "zh-Hans", simplified)
        write(domain, "zh-Hant", {english: known_traditional.get(english, draft) for english, draft in drafts.items()})
        if lacking := sum(not text for text in simplified.values()):
            print(f"{catalogue_path(domain, 'zh-Hans')}: {lacking} to translate; then run this again")


if __name__ == "__main__":
    main()
