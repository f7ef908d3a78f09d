"""Undo damage that conversion does to markers and numbers, before anything is read."""

import itertools
import re
from collections import Counter

from tcmqa.core.text.normal_forms import fold, narrow
from tcmqa.core.text.numerals import numeral_value
from tcmqa.extraction import conventions, patterns

_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_CUT_NUMBER = re.compile(r"(\d{0,3})[.、](?!\d)")
_NEARBY_LINES = 6
_OPTION = r"[(（]?[A-JＡ-Ｊ][.．、)）]"
_BULLET = re.compile(rf"[{conventions.BULLETS}]\s?(?={_OPTION})")
_LEADING_TICK = re.compile(rf"[*√✓✔]\s?(?={_OPTION}[^.．、)）]*$)")
_FIRST_OPTION = re.compile(r"(?:^|\s)\(?A[.、):]|^A\s")


def repaired(texts: list[str]) -> list[str]:
    texts = [_without_decoration(text) for text in name_private_markers(texts)]
    return restore_numbers(_with_usual_numbers(texts))


def _without_decoration(text: str) -> str:
    """A form's buttons go, since a filled one may be a candidate's choice. A tick moves behind its option."""
    tick = _LEADING_TICK.match(text)
    return f"{text[tick.end() :]} √" if tick else _BULLET.sub("", text)


def _with_usual_numbers(texts: list[str]) -> list[str]:
    """Write `三、`, `③` or `1-3` as `3.`, in a paper where that is what stands before each list of options."""
    forms: dict[int | None, dict[int, re.Match[str]]] = {}
    for at, text in enumerate(texts):
        start = patterns.OTHER_NUMBER.match(narrow(text[:12]))
        if start and text[start.end() :] and not patterns.SECTION_KIND.match(fold(text[start.end() :])):
            forms.setdefault(start.lastindex, {})[at] = start
    for starts in (starts for starts in forms.values() if len(starts) > 1):
        numbers = {at: numeral_value(start[start.lastindex or 1]) for at, start in starts.items()}
        if opening := _questions_among(numbers, texts):
            texts, previous = list(texts), 0
            for at, number in numbers.items():
                if at in opening or number == previous + 1:
                    texts[at], previous = f"{number}. {texts[at][starts[at].end() :]}", number
            break
    return texts


def _questions_among(numbers: dict[int, int], texts: list[str]) -> set[int]:
    """The lines that alone number what stands between two lists of options, if most lists have one, and they count."""
    opening, since, lists = [], [], 0
    for at, text in enumerate(map(fold, texts)):
        usual = at not in numbers and patterns.NUMBER.match(text)
        since += [at] if at in numbers or (usual and not usual["loose"]) else []
        if _FIRST_OPTION.search(text):
            opening += since if len(since) == 1 and since[0] in numbers else []
            since, lists = [], lists + 1
    steps = sum(numbers[after] == numbers[before] + 1 for before, after in itertools.pairwise(opening))
    return set(opening) if len(opening) >= 0.6 * lists and steps >= max(1, len(opening) // 2) else set()


def name_private_markers(texts: list[str]) -> list[str]:
    """Some fonts draw (A) to (E) as consecutive private-use characters; they show by always coming in order."""
    codes = [ord(character) for character in _PRIVATE_USE.findall("".join(texts))]
    counts = Counter(codes)
    steps = Counter(code for code, after in itertools.pairwise(codes) if after == code + 1)
    for first in sorted(counts, key=lambda code: (-counts[code], code)):
        size = 1
        while size < 10 and steps[first + size - 1] >= 0.7 * counts[first]:
            size += 1
        if size >= 4 and steps[first - 1] < 0.7 * counts[first]:
            table = {first + rank: conventions.MARKER_FAMILIES[1][rank] for rank in range(size)}
            return [text.translate(table) for text in texts]
    return texts


def restore_numbers(texts: list[str]) -> list[str]:
    """Put back a digit that fell onto a line of its own (`4` above `7.` for 47), and read `I42.` as 142."""
    loose = {at for at, text in enumerate(texts) if len(text) <= 2 and text.isdecimal()}
    if not loose and not any(text[:1] in "Il" for text in texts):
        return texts
    texts = list(texts)
    previous = 0
    for at, text in enumerate(texts):
        start = narrow(text[:8])
        misread = patterns.MISREAD_NUMBER.match(start)
        if misread and int(misread[1].translate(str.maketrans("IlO", "110"))) == previous + 1:
            texts[at] = start = f"{previous + 1}{text[misread.end() :]}"
        if not (match := _CUT_NUMBER.match(narrow(start))):
            continue
        digits = match[1]
        nearby = sorted(loose.intersection(range(at - _NEARBY_LINES, at + _NEARBY_LINES)), key=lambda n: (n > at, n))
        for whole in (str(previous + 1), "1"):
            donor = next((line for line in nearby if texts[line] + digits == whole), None)
            if donor is not None:
                texts[at], texts[donor], digits = texts[donor] + text, "", whole
                loose.remove(donor)
                break
        previous = int(digits) if digits else previous
    return texts
