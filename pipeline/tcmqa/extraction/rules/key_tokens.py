"""Find the lines that are an answer key, and the headings that its entries stand under."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from tcmqa.core.text.letters import LETTER, LETTERS, parse_letters
from tcmqa.core.text.numerals import numeral_value
from tcmqa.extraction import patterns
from tcmqa.extraction.proposal import Answer, KeyEntry
from tcmqa.extraction.rules.key_text import ENTRY, corrections, key_answer, matched_entries, row_entries
from tcmqa.extraction.rules.line_roles import is_key_text
from tcmqa.extraction.rules.token import Kind, Token, following, kind_at
from tcmqa.extraction.traced_text import Traced

_STARTS_WITH_LETTERS = re.compile(
    rf"[(\[【]?({LETTER}(?:[,、]?{LETTER}){{0,9}}|#)(?:[)\]】]|(?=[\s。.,;:(\[【]|解析|$))[\s。.,;:]*"
)
_WRAPPED = re.compile(rf"[\d{LETTERS}\s,、.;#~—–-]+")
_CUT_RANGE = re.compile(rf"\d{{1,4}}\s?{patterns.DASH}\s?\d{{0,4}}[.、:]?")
_ENCLOSED_NUMBER = re.compile("[①-⒛㉑-㉟㊱-㊿]")
_FIRST_PART = re.compile(r"[(<]1[)>]")
_ANY_PART = re.compile(r"[(<]\d")
_GROUP_OPENING = re.compile(r"(\d+)[.、]\s*\($")
_TYPE_BEFORE_A_RANGE = re.compile(r"\([ABX]\)(?=\s*\d+\s?[-~—–])")
_LETTER = re.compile(LETTER)
_GROUP_TOKENS = 60


def with_table_keys(tokens: list[Token], entries: list[KeyEntry]) -> list[Token]:
    """Entries from tables take their place among the lines, so that the headings above them apply."""
    by_line: dict[int, list[KeyEntry]] = {}
    for entry in entries:
        by_line.setdefault(entry.answer.lines[0], []).append(entry)
    rows = [Token(Kind.KEY, line, "", "", entries=row, lines=[line]) for line, row in by_line.items()]
    return sorted(tokens + rows, key=lambda token: token.line)


def mark_keys(tokens: list[Token], is_key_file: bool) -> list[Token]:
    return _KeyReader(tokens, is_key_file).read()


class _KeyReader:
    def __init__(self, tokens: list[Token], is_key_file: bool) -> None:
        self._tokens = tokens
        self._inside = is_key_file
        self._correcting = False
        self._heading = 0
        self._paper: int | None = None
        self._section: str | None = None
        self._group: int | None = None  # whose parts are being answered
        self._questions = sum(token.kind is Kind.OPTIONS for token in tokens)
        self._answer_labels = sum(token.kind in (Kind.ANSWER, Kind.KEY_HEADING) for token in tokens)
        self._marked: list[Token] = []

    def read(self) -> list[Token]:
        position = 0
        while position < len(self._tokens):
            position = self._step(position)
        return self._marked

    def _step(self, position: int) -> int:
        token = self._tokens[position]
        if token.entries:
            self._emit([token.line], token.entries)
            return position + 1
        self._inside |= self._opens_untitled_key(position)
        if self._inside and self._as_group_number(position):
            return position + 1
        if self._inside and token.kind in (Kind.TEXT, Kind.NUMBER):
            _as_usual_key_text(token)
        if token.kind is Kind.KEY_TEXT and self._answers_sub_questions(token):
            token.kind = Kind.ANSWER
        elif token.kind is Kind.OPTIONS:
            self._inside = self._inside and self._is_entry(following(self._tokens, position), inside=True)
        elif end := self._as_table(position) or self._as_stream(position):
            return end
        elif self._as_correction(token) or self._as_entry(position):
            return position + 1
        elif token.kind is Kind.KEY_HEADING or (token.kind is Kind.ANSWER and not token.text):
            if end := self._as_heading(position):
                return end
        elif token.kind is Kind.SECTION:
            self._section = token.style
        elif token.kind is Kind.NUMBER and self._inside:
            if self._opens_question(position):
                self._inside = self._correcting = False
            else:
                token.demote()
        self._marked.append(token)
        return position + 1

    def _opens_untitled_key(self, position: int) -> bool:
        """A number with no question, directly above a labelled answer that no options follow."""
        token = self._tokens[position]
        if token.kind is not Kind.NUMBER or token.text or kind_at(self._tokens, position + 1) is not Kind.ANSWER:
            return False
        return not self._opens_question(position)

    def _as_group_number(self, position: int) -> bool:
        """`12.` alone above `(1)`. The number of another question, or a heading, ends the group."""
        token = self._tokens[position]
        if token.kind in (Kind.SECTION, Kind.KEY_HEADING) or (token.number and token.style == "plain"):
            self._group = None
        below = self._tokens[position + 1] if position + 1 < len(self._tokens) else None
        if token.kind is not Kind.NUMBER or token.text or token.style != "plain" or not below:
            return False
        if not _FIRST_PART.match(below.folded) or self._opens_question(position + 1):
            return False
        self._group = token.number
        self._emit([token.line], [])
        return True

    def _answers_sub_questions(self, token: Token) -> bool:
        """`答案：(1)A (2)B` under the questions (1) and (2), whose numbers mean nothing outside their group."""
        named = [int(number) for number in re.findall(r"\((\d)\)", token.folded_text)]
        above = [other for other in self._marked[-_GROUP_TOKENS:] if other.kind is Kind.NUMBER][-len(named) :]
        is_theirs = [(other.style, other.number) for other in above] == [("bracketed", number) for number in named]
        return bool(token.offset and named) and not self._inside and is_theirs

    def _opens_question(self, position: int) -> bool:
        after = following(self._tokens, position)
        return kind_at(self._tokens, after) is Kind.OPTIONS or (
            kind_at(self._tokens, after) is Kind.ANSWER and kind_at(self._tokens, after + 1) is Kind.OPTIONS
        )

    def _emit(self, lines: list[int], entries: list[KeyEntry], explanation: str = "") -> None:
        for entry in entries:
            entry.heading, entry.paper = self._heading, self._paper
            entry.section_kind = entry.section_kind or self._section
            entry.is_correction |= self._correcting
        self._marked.append(Token(Kind.KEY, lines[0], "", "", entries=entries, lines=lines))
        if explanation:
            self._marked.append(Token(Kind.EXPLANATION, lines[-1], explanation, explanation))

    def _as_heading(self, position: int) -> int | None:
        """`答案` alone heads a key, unless the one answer of the question above stands under it."""
        token = self._tokens[position]
        below = self._tokens[position + 1] if position + 1 < len(self._tokens) else None
        value = below and below.kind is Kind.TEXT and patterns.ANSWER_VALUE.fullmatch(below.folded.rstrip("。."))
        if (
            below
            and value
            and parse_letters(below.folded)
            and len(token.folded) <= 7
            and self._is_sole_answer(position)
        ):
            self._marked.append(replace(below, kind=Kind.ANSWER, label_parts=[token.span()]))
            return position + 2
        if token.kind is Kind.KEY_HEADING and not self._inside and self._is_mid_question(position):
            token.demote()
        elif token.kind is Kind.KEY_HEADING or self._key_follows(position):
            token.kind = Kind.KEY_HEADING
            self._inside, self._section = True, None
            self._correcting = bool(patterns.CORRECTION.search(token.folded))
            self._heading += 1
            named = patterns.PAPER_ORDINAL.search(token.folded)
            self._paper = numeral_value(named["after"] or named["before"]) if named else None
        return None

    def _is_sole_answer(self, position: int) -> bool:
        """Letters under the only `答案` of a paper with several questions are a key without numbers."""
        return not self._inside and self._answer_labels >= min(2, self._questions)

    def _is_mid_question(self, position: int) -> bool:
        return kind_at(self._tokens, position + 1) is Kind.OPTIONS

    def _key_follows(self, position: int) -> bool:
        after = position + 1 + (kind_at(self._tokens, position + 1) is Kind.SECTION)
        return kind_at(self._tokens, after) is Kind.KEY_TEXT or self._is_entry(after, inside=False)

    def _as_table(self, position: int) -> int | None:
        top = self._tokens[position]
        row = top.folded.rstrip()
        if not row[-1:].isdigit() and not row.endswith("题"):
            return None
        numbers = patterns.KEY_NUMBER_ROW.fullmatch(row)
        if not numbers or position + 1 == len(self._tokens):
            return None
        bottom = self._tokens[position + 1]
        answers = patterns.KEY_ANSWER_ROW.fullmatch(bottom.folded)
        heads = [int(number) for number in re.findall(r"\d+", numbers[1])]
        if not answers or (len(heads) < 2 and not numbers.start(1) and not self._inside):
            return None
        self._emit(
            [top.line, bottom.line], row_entries(heads, bottom.traced.part(*answers.span(1)).stripped(), bottom.line)
        )
        return position + 2

    def _as_stream(self, position: int) -> int | None:
        """Key lines are read as one text, since they wrap anywhere, even inside a number."""
        first = self._tokens[position]
        unnumbered = (
            self._inside
            and first.kind is Kind.TEXT
            and self._marked
            and self._marked[-1].kind in (Kind.KEY_HEADING, Kind.SECTION)
        )
        unnumbered = unnumbered and bool(re.fullmatch(rf"[{LETTERS}\s,、]{{3,}}", first.folded))
        is_cut_range = self._inside and _CUT_RANGE.fullmatch(first.folded)
        if first.kind is not Kind.KEY_TEXT and not unnumbered and not is_cut_range:
            return None
        end = position + 1
        while end < len(self._tokens) and self._continues_stream(end):
            end += 1
        self._section = first.style or self._section
        parts = _stream_parts(self._tokens[position:end])
        lines = [token.line for token in self._tokens[position:end]]
        key, ends = Traced.joined(parts), list(accumulate(len(part.text) for part in parts))
        text = key.text
        if unnumbered and not re.search(r"\d", text):
            answers = [Answer(letter.text, lines[:1], spans=letter.spans) for letter in key.matches(_LETTER)]
            entries = [KeyEntry(number, answer, is_counted=True) for number, answer in enumerate(answers, 1)]
        else:
            entries = []
            for match in ENTRY.finditer(text):
                found = matched_entries(key, match, lines[bisect_right(ends, match.start("letters"))])
                entries += self._with_group(found, text[max(match.start() - 12, 0) : match.start()])
        self._emit(lines, entries)
        return end

    def _with_group(self, entries: list[KeyEntry], before: str) -> list[KeyEntry]:
        """`12.(1)A (2)B`"""
        if opening := _GROUP_OPENING.search(before):
            self._group = int(opening[1])
        elif not before.endswith("("):
            self._group = None
        for entry in entries:
            entry.group = self._group
        return entries

    def _continues_stream(self, position: int) -> bool:
        token = self._tokens[position]
        if token.kind is Kind.KEY_TEXT:
            return token.style is None
        is_wrap = token.kind in (Kind.TEXT, Kind.NUMBER) and _WRAPPED.fullmatch(token.folded)
        is_table = len(token.folded.split()) > 1 and patterns.KEY_NUMBER_ROW.fullmatch(token.folded)
        followed_by = kind_at(self._tokens, position + 1)
        return bool(is_wrap) and not is_table and followed_by not in (Kind.OPTIONS, Kind.EXPLANATION)

    def _is_entry(self, position: int, inside: bool) -> bool:
        """`12. B`, as opposed to a question that starts with a letter."""
        if kind_at(self._tokens, position) is not Kind.NUMBER:
            return kind_at(self._tokens, position) in (Kind.KEY, Kind.KEY_TEXT)
        token = self._tokens[position]
        letters = _STARTS_WITH_LETTERS.match(token.folded, token.offset)
        if not letters or token.number is None:
            return False
        is_alone = letters.end() == len(token.folded)
        if is_alone and kind_at(self._tokens, position + 1) is not Kind.OPTIONS:
            return True
        return inside and not self._opens_question(position)

    def _as_entry(self, position: int) -> bool:
        token = self._tokens[position]
        if token.number is None or token.kind not in (Kind.KEY, Kind.NUMBER):
            return False
        if token.kind is Kind.NUMBER:
            if self._inside and not token.text and kind_at(self._tokens, position + 1) is Kind.ANSWER:
                below = self._tokens[position + 1]  # a number, with its labelled answer on the next line
                below.kind, below.number, below.last = Kind.KEY, token.number, token.number
                below.style = token.style
                token.kind = Kind.NOTE
                return False
            if not self._is_entry(position, self._inside):
                return False
        pattern = patterns.ANSWER_VALUE if token.kind is Kind.KEY else _STARTS_WITH_LETTERS
        value = pattern.match(token.folded, token.offset)
        printed = token.traced.part(*value.span(1)) if value and value[1] else Traced("")
        rest = token.printed[value.end() :].lstrip(" \t。.,，;；") if value else ""
        if rest.startswith(("或", "/")):
            printed = Traced("")
        as_range = Traced.joined([Traced(f"{token.number}-{token.last} "), printed])
        if token.last and token.last > token.number and (match := ENTRY.match(as_range.text)):
            entries = matched_entries(as_range, match, token.line)
        else:
            entries = [KeyEntry(token.number, key_answer(printed, token.line))]
            entries[0].group = self._group if _ANY_PART.match(token.folded) or token.style == "bracketed" else None
            if printed.text or token.kind is Kind.KEY:
                answer = entries[0].answer
                answer.printed, answer.spans = token.folded_text, token.traced.part(token.offset).spans
        label = patterns.LABEL.match(rest.replace("：", ":")) or patterns.BARE_EXPLANATION.match(rest)
        self._emit([token.line], entries, rest[label.end() :] if label else rest)
        return True

    def _as_correction(self, token: Token) -> bool:
        """`第7题答C给分`, `更正：第5题应为C`. Several accepted answers, or marks for all, void the item."""
        is_notice = patterns.CORRECTION.search(token.folded) or (self._correcting and token.kind is Kind.TEXT)
        is_item_text = token.kind is Kind.EXPLANATION or (
            token.kind is Kind.NUMBER and not self._inside and token.text and not token.folded.startswith("第")
        )
        if not is_notice or is_item_text or token.kind is Kind.KEY_HEADING:
            return False
        if entries := corrections(token):
            self._emit([token.line], entries)
        return bool(entries)


def _stream_parts(tokens: list[Token]) -> list[Traced]:
    """Each ends with a space, unless a number goes on in the next."""
    parts = [t.traced.part(t.offset).stripped() if t.kind is Kind.KEY_TEXT else t.traced for t in tokens]
    parts = [part.replaced(_TYPE_BEFORE_A_RANGE, lambda _: "") for part in parts]
    for part, after in zip(parts, [*parts[1:], Traced("")], strict=True):
        if not (part.text[-1:].isdecimal() and after.text[:1].isdigit()):
            part.text += " "
    return parts


def _as_usual_key_text(token: Token) -> None:
    """`1.b` and `①B`, which only within a key are sure to be answers."""
    numbered = token.traced.replaced(_ENCLOSED_NUMBER, lambda number: f"{numeral_value(number[0])}.")
    usual = numbered.text.upper()
    if usual != token.folded and is_key_text(usual, single=True):
        token.kind, token.offset, token.folded, token.style = Kind.KEY_TEXT, 0, usual, None
        token.respelled = Traced(usual, numbered.origins)
