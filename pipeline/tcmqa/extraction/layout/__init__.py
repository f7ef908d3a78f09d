"""The extractor that needs no model: lines become tokens, and tokens become items."""

from tcmqa.extraction.draft import Reading
from tcmqa.extraction.layout.assembly import assemble
from tcmqa.extraction.layout.key_tokens import mark_keys
from tcmqa.extraction.layout.line_roles import tokenise
from tcmqa.extraction.layout.options import mark_options
from tcmqa.extraction.layout.question_numbers import settle_numbers
from tcmqa.readers.pages import Line


class LayoutExtractor:
    def __init__(self, is_key_file: bool = False) -> None:
        self._is_key_file = is_key_file

    def read(self, lines: list[Line]) -> Reading:
        tokens = mark_keys(mark_options(tokenise(lines)), self._is_key_file)
        settle_numbers(tokens, lines)
        return assemble(tokens, lines)
