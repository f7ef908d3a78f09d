"""Find a model's item in the document. The model says where an item is; its text and answer are the document's."""

import re
from dataclasses import dataclass
from typing import Any

from rapidfuzz import fuzz

from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import conventions, patterns
from tcmqa.extraction.llm.source import Source, Span, squeeze

_SYMBOL = "[" + "".join(conventions.MARKER_FAMILIES) + "一二三四五六七八九十壹贰叁肆伍ⅠⅡⅢⅣⅤαβγδε]"
_DECORATION = r"[^\w\s《“\"<>+%]"
# A marker of any design: one symbol, perhaps a word and some decoration; or decoration alone.
_MARKER = (
    rf"(?:{_DECORATION}|<){{0,3}} ?(?:(?:选项?|(?i:option )) ?)?{_SYMBOL}(?: ?项)? ?(?:{_DECORATION}|"
    rf">){{0,3}}|{_DECORATION}{{1,3}}"
)
_ENDS_IN_MARKER = re.compile(rf"(?:(?<=\s)|^)(?:{_MARKER})\s*\Z|\(?[A-J][.、):]\s*\Z|[Ⓐ-Ⓙ①-⑩]\s*\Z")
_OPENS_WITH_MARKER = re.compile(rf"(?:{_MARKER})\s*")
_KNOWN_MARKER = re.compile(r"(?:(?<=\s)|^)\(?([A-J])\s?[.、):](?:\.(?!\d))?\s*")
_ANY_NUMBER = re.compile(
    rf"{_DECORATION}{{0,3}}\s?(?:[^\W\d]{{1,3}}\s?)?(\d{{1,4}})\s?[题问]?\s?(?:{_DECORATION}|>){{1,3}}\s*(?![\d.])"
)
_WORD = re.compile(r"\w")
_REACH = 600  # characters that an item may extend beyond its chunk
_REWORDED = 60  # least similarity, in percent


@dataclass
class Grounded:
    question: Span
    number: int | None
    options: list[Span]
    options_start: int
    case: Span | None
    proposal: dict[str, Any]

    @property
    def end(self) -> int:
        return max(self.question.end, self.options[-1].end)


def ground(source: Source, chunk: range, proposal: dict[str, Any]) -> list[Grounded] | str:
    """Each place of the item in the chunk, or why it has none."""
    seen = Span(source.starts[chunk.start], source.starts[chunk.stop])
    near = Span(max(seen.start - _REACH, 0), seen.end + _REACH)
    texts = [_without_marker(text, rank) for rank, text in enumerate(proposal["options"])]
    runs = _option_runs(source, texts, seen, near)
    if not runs:
        return "the model's options are not in the document"
    found = []
    for start, options in runs:
        question = _question(source, proposal["question"], start, options, near)
        if question:
            span, number = _without_number(source, question)
            before = Span(near.start, question.start)
            case = source.closest(proposal["case"], before, 85) if proposal.get("case") else None
            case = case and _as_case(source, case, question, _markers(source, start, options))
            found.append(Grounded(span, number, options, start, case, proposal))
    return found or "the model's question is not in the document beside its options"


def _without_marker(text: str, rank: int) -> str:
    marker = _KNOWN_MARKER.match(fold(text))
    return text[marker.end() :] if marker and ord(marker[1]) - ord("A") == rank else text


def _option_runs(source: Source, texts: list[str], seen: Span, near: Span) -> list[tuple[int, list[Span]]]:
    """Where the options stand in order, with nothing but markers between them."""
    if len(texts) < 2:
        return []
    runs = {}
    for first in source.exact(texts[0], seen):
        anchors = [first]
        for text in texts[1:]:
            window = Span(anchors[-1].end, anchors[-1].end + len(text) * 2 + 40)
            marked = [
                span for span in source.exact(text, window) if _marker_before(source, anchors[-1].end, span.start)
            ]
            anchors += marked[:1]
        markers = [
            _marker_before(source, floor, span.start)
            for floor, span in zip([max(first.start - 12, 0), *(a.end for a in anchors)], anchors, strict=False)
        ]
        if len(anchors) == len(texts) and all(markers):
            spans = [marker for marker in markers if marker]
            if run := _between(source, spans, texts):
                runs[run[0]] = run
    for first_marker in _KNOWN_MARKER.finditer(source.folded, seen.start, seen.end):  # options that were reworded
        if first_marker[1] == "A" and not any(abs(start - first_marker.start()) < 4 for start in runs):
            spans = [Span(*first_marker.span())]
            for marker in _KNOWN_MARKER.finditer(source.folded, first_marker.end(), near.end):
                if len(spans) == len(texts) or ord(marker[1]) - ord("A") != len(spans):
                    break
                spans.append(Span(*marker.span()))
            if len(spans) == len(texts) and (run := _between(source, spans, texts)):
                runs[run[0]] = run
    return list(runs.values())


def _marker_before(source: Source, floor: int, start: int) -> Span | None:
    """The marker of an option whose first letter is at `start`; quotation marks before that are the option's."""
    while start > floor and source.folded[start - 1] in "《“\"'‘「(-±":
        start -= 1
    found = _ENDS_IN_MARKER.search(source.folded, max(floor, start - 12), start)
    if found:
        return Span(found.start(), start)
    return Span(start, start) if start == 0 or source.folded[start - 1] == "\n" else None


def _between(source: Source, markers: list[Span], texts: list[str]) -> tuple[int, list[Span]] | None:
    """The options as the text between markers, if the model's are recognisably these."""
    line = source.line_at(markers[-1].end)
    while line + 1 < len(source.lines) and not _is_structure(source, line + 1):
        is_short = len(squeeze(source.printed[markers[-1].end : source.line_span(line).end])) < len(squeeze(texts[-1]))
        if not (
            source.lines[line].is_full
            or (is_short and source.exact(texts[-1], Span(markers[-1].end, source.line_span(line + 1).end)))
        ):
            break
        line += 1
    end = source.line_span(line).end
    if label := patterns.LABEL.search(source.folded, markers[-1].end, end):
        end = label.start()
    elif (said := source.exact(texts[-1], Span(markers[-1].end, end))) and (
        gap := re.search(r"\s\s|\t|\s\W", source.folded[said[0].end : end])
    ):
        end = said[0].end + gap.start()
    spans = [
        Span(marker.end, stop) for marker, stop in zip(markers, [*(m.start for m in markers[1:]), end], strict=True)
    ]
    similar = [fuzz.ratio(squeeze(source.text(span)), squeeze(text)) for span, text in zip(spans, texts, strict=True)]
    if min(similar) < 40 or sum(similar) < 75 * len(similar) or _has_another_option(source, markers, end):
        return None
    return markers[0].start, spans


def _has_another_option(source: Source, markers: list[Span], end: int) -> bool:
    """Whether the model saw only part of the list, as at a chunk's edge."""
    first, before, last = (source.folded[m.start : m.end].strip() for m in (markers[0], *markers[-2:]))
    for family in (*conventions.MARKER_FAMILIES, "一二三四五六"):
        at = next((at for at, symbol in enumerate(last) if symbol in family and before[at : at + 1] != symbol), None)
        if at is not None:
            rank = family.index(last[at])
            following = last[:at] + family[rank + 1 : rank + 2] + last[at + 1 :]
            rest = source.folded[markers[-1].end : end + len(following) + 3]
            return family[0] not in first or (rank + 1 < len(family) and len(following) > 1 and following in rest)
    return bool(last) and last == before and source.folded[end:].lstrip().startswith(last)


def _group_header(source: Source, line: int) -> re.Match[str] | None:
    matches = (header.match(source.folded, *source.line_span(line)) for header in patterns.GROUP_HEADERS)
    return next(filter(None, matches), None)


def _is_structure(source: Source, line: int) -> bool:
    text = source.folded[slice(*source.line_span(line))]
    number = patterns.NUMBER.match(text)
    return bool(
        patterns.LABEL.match(text)
        or _KNOWN_MARKER.match(text)
        or _group_header(source, line)
        or (number and not number["loose"] and number["decimal"] is None)
    )


def _question(source: Source, text: str, options_start: int, options: list[Span], near: Span) -> Span | None:
    """Just above its options; or below them, where they are shared."""
    above = Span(max(near.start, options_start - 2 * len(text) - 60), options_start)
    match = max(source.exact(text, above), default=None)
    if not match:
        below = source.exact(text, Span(options[-1].end, options[-1].end + _REACH))
        if below and _shares_options(source, options[-1].end, below[0]):
            return _whole_lines(source, below[0], options[-1].end)
        match = source.closest(text, above, _REWORDED)
    if not match or options_start == 0:
        return None
    # From the options upwards, to the question's number or to the part of another item.
    last = source.line_at(options_start - 1)
    end = options_start
    while last > source.line_at(match.end - 1) and (_is_label(source, last) or _states_letters(source, last, end)):
        end, last = source.starts[last], last - 1
    first = last
    while first > 0 and _number_at(source, first) is None and not _is_part_of_item(source, first - 1):
        if source.starts[first] <= match.start + 2 and not source.lines[first - 1].is_full:
            break
        first -= 1
    span = Span(source.starts[first], end)
    printed, said = squeeze(source.text(_without_number(source, span)[0])), squeeze(text)
    is_alike = fuzz.partial_ratio(said, printed) >= _REWORDED and min(len(said), len(printed)) >= 0.3 * max(
        len(said), len(printed)
    )
    heads_options = (header := _group_header(source, last)) and header.groupdict().get("options")
    return span if is_alike and not heads_options and not _is_part_of_item(source, first) else None


def _is_label(source: Source, line: int) -> bool:
    return bool(patterns.LABEL.match(source.folded, source.starts[line]))


def _states_letters(source: Source, line: int, end: int) -> bool:
    """An answer under a label that we do not know, rather than the wrapped end of a question."""
    is_short = len(squeeze(source.printed[source.starts[line] : end])) <= 6 and not source.lines[line - 1].is_full
    return is_short and bool(re.search(r"(?<![A-Za-z])[A-J]+\W*$", source.folded[slice(*source.line_span(line))]))


def _is_part_of_item(source: Source, line: int) -> bool:
    return _is_label(source, line) or bool(_KNOWN_MARKER.match(source.folded, source.starts[line]))


def _shares_options(source: Source, options_end: int, question: Span) -> bool:
    """No other list lies between, and the question has none of its own below."""
    below = source.line_at(question.end - 1) + 1
    while below < len(source.lines) and _is_label(source, below):
        below += 1
    after = source.folded[source.starts[below] :][:12].lstrip()
    between = source.folded[options_end : question.start]
    numbered = sum(
        _number_at(source, line) is not None for line in source.lines_of(Span(options_end, question.end))[1:]
    )
    if _KNOWN_MARKER.search(between) or (patterns.LABEL.search(between) and not numbered > 1):
        return False
    return numbered > 1 or not _OPENS_WITH_MARKER.match(after) or _ANY_NUMBER.match(after) is not None


def _whole_lines(source: Source, span: Span, floor: int) -> Span:
    first, last = source.line_at(span.start), source.line_at(span.end - 1)
    while source.starts[first] > floor + 1 and _number_at(source, first) is None and source.lines[first - 1].is_full:
        first -= 1
    while last + 1 < len(source.lines) and source.lines[last].is_full and not _is_structure(source, last + 1):
        last += 1
    return Span(source.starts[first], source.line_span(last).end)


def _number_at(source: Source, line: int) -> tuple[int, int] | None:
    """The line's question number and where it ends."""
    start, end = source.line_span(line)
    known = patterns.NUMBER.match(source.folded, start, end)
    is_wrapped = line > 0 and source.lines[line - 1].is_full and not _is_part_of_item(source, line - 1)
    if known and not (is_wrapped and (known["loose"] or known["decimal"] is not None)):
        return int(next(digits for digits in known.groups() if digits)), known.end()
    other = None if is_wrapped else _ANY_NUMBER.match(source.folded, start, end)
    return (int(other[1]), other.end()) if other and not patterns.CASE_OPENING.match(source.folded, start) else None


def _without_number(source: Source, span: Span) -> tuple[Span, int | None]:
    if number := _number_at(source, source.line_at(span.start)):
        return Span(number[1], span.end), number[0]
    label = patterns.STEM_LABEL.match(source.folded, span.start) or re.compile(rf"{_DECORATION}{{1,3}}\s+").match(
        source.folded, span.start
    )
    return Span(label.end() if label else span.start, span.end), None


def _markers(source: Source, start: int, options: list[Span]) -> tuple[str, ...]:
    ends = [start, *(option.end for option in options)]
    return tuple(filter(None, (source.folded[a : b.start].strip() for a, b in zip(ends, options, strict=False))))


def _as_case(source: Source, match: Span, question: Span, markers: tuple[str, ...]) -> Span | None:
    """Whole lines, or up to a sentence's end. Text that options follow is another question."""
    whole = _whole_lines(source, match, 0)
    end = match.end + 1 if source.printed[match.end] == "。" else whole.end
    header = _group_header(source, source.line_at(whole.start))
    case = Span(header.end() if header else _without_number(source, whole)[0].start, min(end, question.start))
    next_word = _WORD.search(source.folded, case.end)
    with_what_follows = source.lines_of(Span(case.start, next_word.end() if next_word else case.end))
    is_of_item = any(
        _is_part_of_item(source, line) or source.folded.startswith(markers, source.starts[line])
        for line in with_what_follows
    )
    return case if case.start < case.end and not is_of_item else None
