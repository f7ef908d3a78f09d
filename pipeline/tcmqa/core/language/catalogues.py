"""The languages, and their .po files. `make messages` brings those up to date with the code."""

from functools import cache
from pathlib import Path

ENGLISH = "en"
LANGUAGES = {"zh-Hans": "简体", "zh-Hant": "繁體", ENGLISH: "English"}
# The report's pages; the scripts of the site; the study app; and English that a release stores, such as reasons.
PAGES, BROWSER, STUDY, STORED = "pages", "browser", "study", "stored"


def catalogue_path(domain: str, language: str) -> Path:
    return Path(__file__).with_name("locale") / language.replace("-", "_") / "LC_MESSAGES" / f"{domain}.po"


@cache
def translations(domain: str, language: str) -> dict[str, str]:
    """By their English."""
    if language == ENGLISH:
        return {}
    from babel.messages.pofile import read_po

    with catalogue_path(domain, language).open("rb") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}
