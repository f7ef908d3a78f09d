"""Undo damage that conversion does to markers and numbers, before anything is read."""

import itertools
import re
from collections import Counter

from tcmqa.extraction import conventions, patterns
from tcmqa.text.normalise import narrow

_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_CUT_NUMBER = re.compile(r"(\d{0,3})[.、](?!\d)")
_NEARBY_LINES = 6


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
