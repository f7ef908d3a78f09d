"""Text in the reader's language, from gettext catalogues. What is stored, and the command line, stay in English."""

from tcmqa.core.language.catalogues import ENGLISH, LANGUAGES
from tcmqa.core.language.messages import Message, _, in_language, joined, stored

__all__ = ["ENGLISH", "LANGUAGES", "Message", "_", "in_language", "joined", "stored"]
