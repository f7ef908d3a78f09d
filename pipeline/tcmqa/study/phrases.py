"""The app's words, by the names that its templates use. Items stay as their source prints them."""

from tcmqa.core.language import LANGUAGES
from tcmqa.core.language.catalogues import STUDY, translations
from tcmqa.study.domains import DOMAINS

PHRASES = {
    "title": "TCM question study",
    "code": "Invitation code",
    "code_help": "Open the link that you were sent, or paste it here.",
    "sign_in": "Sign in",
    "sign_out": "Sign out",
    "wrong_code": "This code is wrong or no longer valid.",
    "too_many": "Too many attempts. Try again in ten minutes.",
    "expired": "This page has expired, and nothing was saved.",
    "not_yours": "This item is not in your block.",
    "no_such_page": "There is no such page.",
    "unreadable": "What was sent could not be read, and nothing was saved.",
    "failed": "The server has a problem. Please try again in a moment.",
    "go_on": "Continue",
    "position": "Item {} of {}",
    "single": "One option is correct",
    "multi": "Several options are correct",
    "in_writing": "Answer in writing",
    "asked_for": "Asked for",
    "entity_types": "Types",
    "your_answer": "Your answer",
    "write_cloze": "Write only what goes in the blanks, in order, as in 甲、乙.",
    "write_open_label": "Write the terms only, without reasons. Separate several with 、 or a new line.",
    "write_prescription": "Write each herb with its dose in grams, as in 甲药15g，乙药10g.",
    "write_extraction": (
        "Write a line for each type, as in {}：甲、乙. Copy each entity from the text, as often as it occurs there. "
        "Put one that has a comma in “quotation marks”."
    ),
    "write_other": "Write the answer only, without reasons.",
    "write_help": "If you do not know, write 不知道. Answers may be published, so leave out names.",
    "lacks_text": "Write an answer.",
    "lacks_brevity": "This answer is too long.",
    "lacks_reading": "This could not be read as an answer. Please write it briefly, as the hint says.",
    "lacks_types": "Use the types listed above. Not among them:",
    "understood": "Not sent yet. Your answer is read as:",
    "not_known": "You do not know. This counts as a wrong answer.",
    "no_dose": "no dose in grams",
    "understood_help": "If something is missing or wrongly divided, change your answer and submit again.",
    "confirm": "That is what I mean; submit",
    "domains": "Domains (one to three)",
    "domains_help": (
        "Internal includes gynaecology, paediatrics and mental illness; External, dermatology and traumatology."
    ),
    "most_domains": "Three domains at most. Untick one first.",
    "difficulty": "Difficulty (1 easiest, 5 hardest)",
    "lacks_answer": "Choose an answer.",
    "lacks_domains": "Choose one to three domains.",
    "lacks_difficulty": "Choose a difficulty.",
    "submit": "Submit and go on",
    "submit_report": "Submit with the report",
    "pause": "Pause",
    "paused": "Paused, and the clock has stopped. Come back at any time, on any device.",
    "flag": "Report a problem",
    "flag_reason": "Reason (optional; no answer is needed)",
    "flag_help": "With text here, Submit reports the problem too.",
    "flag_send": "Report and go on",
    "already": "That item was already submitted; your first response stands.",
    "offline": "No connection. What you entered is kept; please press again.",
    "done": "All done. Thank you!",
    "keys": "Keys: A–E answer · Q–Z domains · 1–5 difficulty · Enter submits · Esc pauses",
    "scan": "Scan this with your phone to begin. It is yours alone; do not pass it on.",
    "or_type": "Or open this address and enter the code.",
    **DOMAINS,
}


def words(language: str) -> dict[str, str]:
    translated = translations(STUDY, language)
    return {name: translated.get(english, english) for name, english in PHRASES.items()}


def choose_language(chosen: str | None, accepted: str) -> str:
    if chosen in LANGUAGES:
        return str(chosen)
    preferred = accepted.partition(",")[0].lower()
    if not preferred.startswith("zh"):
        return "en" if preferred else "zh-Hant"
    return "zh-Hant" if any(tag in preferred for tag in ("hant", "tw", "hk", "mo")) else "zh-Hans"
