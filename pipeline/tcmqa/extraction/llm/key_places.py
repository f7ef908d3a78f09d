"""Find the entries of a key that a model lists. A number and an answer pair only if the text joins them."""

import re
from collections import Counter
from dataclasses import dataclass

from tcmqa.core.text.letters import LETTER
from tcmqa.core.text.numerals import numeral_value
from tcmqa.extraction import patterns
from tcmqa.extraction.llm.passage import NotThereError, Passage, lines_named, quotation
from tcmqa.extraction.llm.prompt import SeenKey
from tcmqa.extraction.proposal import Answer, KeyEntry
from tcmqa.extraction.spans import Paper, Span
from tcmqa.extraction.traced_text import Traced, characters_of

_NUMERAL = f"(?:{patterns.NUMERAL.pattern})"
_NUMBERS = re.compile(
    rf"[^\w]*第?\s?{_NUMERAL}(?:\s?题?\s?(?:{patterns.DASH}|[\s,、和与及]+)\s?第?\s?{_NUMERAL})*\s?小?[题问]?\W*"
)
_RANGE = re.compile(rf"({_NUMERAL})\s?题?\s?{patterns.DASH}\s?第?\s?({_NUMERAL})|({_NUMERAL})")
_ENTRY_PART = re.compile(rf"{_NUMERAL}|(?<![A-Za-z]){LETTER}+(?![A-Za-z])")
_UNSURE = re.compile(r"[?或/]|\bor\b")
_REMARK = re.compile(r"\W?\s?(?:。|[(\[【]?[^\W\d]{2,4}[:】\]])")
_CELL = re.compile(r"[^\s,、;]+")
_LONGEST_RANGE = 200


@dataclass
class _Pair:
    numbers: re.Match[str]
    answer: re.Match[str]

    @property
    def is_grouped(self) -> bool:
        """The answer stands before its numbers, as in a key that is sorted by letter."""
        return self.answer.start() < self.numbers.start()

    @property
    def start(self) -> int:
        return min(self.numbers.start(), self.answer.start())

    @property
    def end(self) -> int:
        return max(self.numbers.end(), self.answer.end())

    @property
    def link(self) -> str:
        first, second = (self.answer, self.numbers) if self.is_grouped else (self.numbers, self.answer)
        return first.string[first.end() : second.start()]


def find_entries(paper: Paper, chunk: range, seen: SeenKey) -> dict[tuple[Span, int], KeyEntry]:
    """By the place of their answer and their number. A doubtful entry is left out, with the one before it."""
    passage = Passage(paper, lines_named(chunk, seen.lines, "key"))
    pairs = _pairs(paper, passage, seen)
    starts = [*(pair.start for pair in pairs[1:]), len(passage.text)]
    gaps = [passage.text[pair.end : start] for pair, start in zip(pairs, starts, strict=True)]
    usual = _usual([pair.link for pair in pairs]) | _usual(gaps)
    odd_gaps = {
        at for at, gap in enumerate(gaps) if not (_is_plain(gap, usual) or _is_remark(gap, at == len(gaps) - 1))
    }
    mentioned = {number for at in odd_gaps for number in _numbers(gaps[at])}
    entries = {}
    for at, pair in enumerate(pairs):
        is_apart = at not in odd_gaps and at - 1 not in odd_gaps
        if not is_apart or not _is_plain(pair.link, usual) or not _NUMBERS.fullmatch(pair.numbers[0]):
            continue
        spans = passage.spans(*pair.answer.span())
        place = spans[0]
        for number, printed in _answers(
            pair, Traced.joined(Traced.at(span.line, span.start, paper.fold(span)) for span in spans)
        ).items():
            if number not in mentioned:
                entries[place, number] = KeyEntry(
                    number, Answer(None, [place.line], printed=printed.text, spans=printed.spans)
                )
    return entries


def _pairs(paper: Paper, passage: Passage, seen: SeenKey) -> list[_Pair]:
    """Whether answers follow their numbers or lead them is settled by what the key itself starts with."""
    for is_grouped in (False, True):
        pairs = _in_order(passage.text, seen, is_grouped)
        if not pairs or _ENTRY_PART.search(passage.text, 0, pairs[0].start) or _ENTRY_PART.search(pairs[0].link):
            continue
        # What a wrapped line starts with may belong to the line above.
        if not (is_grouped and passage.lines[0] and paper.wraps(passage.lines[0] - 1)):
            return pairs
    raise NotThereError("its first entry is not where the key starts")


def _in_order(text: str, seen: SeenKey, is_grouped: bool) -> list[_Pair]:
    pairs, reached = [], 0
    for numbers, answer in seen.entries:
        quoted = (str(answer), str(numbers)) if is_grouped else (str(numbers), str(answer))
        first = quotation(quoted[0]).search(text, reached)
        second = first and quotation(quoted[1]).search(text, first.end())
        if first and second and first[0] and second[0]:
            pairs.append(_Pair(second, first) if is_grouped else _Pair(first, second))
            reached = second.end()
    return pairs


def _words(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _usual(texts: list[str]) -> set[str]:
    """The wording that most entries have at that place, whatever it is."""
    counts = Counter(map(_words, texts))
    return {words for words, count in counts.items() if count >= max(2, len(texts) / 2)}


def _is_plain(between: str, usual: set[str]) -> bool:
    if _ENTRY_PART.search(between) or _UNSURE.search(between) or patterns.NOT_THE_KEY.search(between):
        return False
    return bool(patterns.KEY_PROSE.fullmatch(between)) or _words(between) in usual


def _is_remark(gap: str, is_last: bool) -> bool:
    """An explanation after an entry that has its lines to itself."""
    ends_its_line = is_last or (patterns.KEY_PROSE.fullmatch(gap.rpartition("\n")[2]) and "\n" in gap)
    is_harmless = not (patterns.DISPUTING_NOTE.search(gap) or patterns.CORRECTION.search(gap))
    return bool(ends_its_line and _REMARK.match(gap) and is_harmless)


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for first, last, single in _RANGE.findall(text):
        start = numeral_value(first or single)
        numbers += range(start, min(numeral_value(last or single), start + _LONGEST_RANGE) + 1)
    return numbers


def _answers(pair: _Pair, printed: Traced) -> dict[int, Traced]:
    """Several numbers share an answer, or have one each; where it could be either, none is taken."""
    numbers = _numbers(pair.numbers[0])
    is_range = bool(re.search(patterns.DASH, pair.numbers[0].strip("-— ")))
    says_all = bool(re.search("[均都]", pair.link))
    if len(numbers) == 1 or pair.is_grouped or says_all or (len(printed.text) == 1 and not is_range):
        return dict.fromkeys(numbers, printed)
    cells = printed.matches(_CELL)
    cells = cells if len(cells) == len(numbers) else characters_of(cells)
    has_one_each = len(cells) == len(numbers) and (is_range or re.search("分别|依次", pair.link))
    return dict(zip(numbers, cells, strict=True)) if has_one_each else {}
