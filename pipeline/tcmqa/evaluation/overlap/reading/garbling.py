"""Tell Chinese that was lost before its file was saved: the bytes are valid, but no item could be found in them."""

import re

_FEWEST_CHARACTERS = 10
_LEAST_SHARE = 0.1  # of those that are not ASCII
_LATIN = "\x80-\xff" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore")
# How the first two bytes of many a character of UTF-8 read in GBK.
_IN_GBK = bytes(byte for lead in range(0xE4, 0xEA) for trail in range(0x80, 0xA1) for byte in (lead, trail))
# Most records have none of these, and cost one search.
_SIGN = re.compile(f"[?\xc0-\xef\ufffd锟{_IN_GBK.decode('gbk')}]")
_QUESTION_MARKS = re.compile(r"\?{4,}")
_REPLACED = re.compile("\ufffd|锟斤拷")
_LATIN_RUN = re.compile(f"[{_LATIN}]{{6,}}")
_CHINESE_RUN = re.compile("[\u4e00-\u9fff]{4,}")
_FEWEST_DISTINCT = 5


def is_garbled(text: str) -> bool:
    first = _SIGN.search(text)
    if not first or not _SIGN.search(text, first.end()):
        return False
    runs = [
        *_QUESTION_MARKS.findall(text),
        *_REPLACED.findall(text),
        *(run for run in _LATIN_RUN.findall(text) if len(set(run)) >= _FEWEST_DISTINCT),  # not a row of dots
        *_CHINESE_RUN.findall(text.encode("gb18030", "ignore").decode("utf-8", "replace")),  # UTF-8 read as GBK
    ]
    garbled, wide = sum(map(len, runs)), len(text) - len(text.encode("ascii", "ignore"))
    return garbled >= max(_FEWEST_CHARACTERS, _LEAST_SHARE * wide)
