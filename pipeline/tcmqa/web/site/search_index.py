"""Where each character stands in all items' wordings, so that a search loads only its own characters.

The wordings are laid end to end, without regard to script, width, case, spaces and punctuation.
"""

from base64 import b64encode
from functools import cache, cached_property, partial
from itertools import accumulate, chain

import numpy as np

from tcmqa.core.text.normal_forms import name_key
from tcmqa.web.site.contents import Contents, by_item
from tcmqa.web.site.data_files import Makers

_BETWEEN = "\n"  # which no search holds
_CHARACTERS_A_FILE, _MOST_FILES = 10_000, 256
# Radicals and ideographs, compatibility ideographs, and full-width forms.
_VARIANTS = (range(0x2E80, 0x2FE0), range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0xFF00, 0xFF60))


class SearchIndex:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @cached_property
    def _file_count(self) -> int:
        size = sum(len(item["question"]) + sum(map(len, item["options"])) for item in self._contents.items)
        return min(size // _CHARACTERS_A_FILE + 1, _MOST_FILES)

    @property
    def makers(self) -> Makers:
        return {"search/all": self._overview} | {
            f"search/{at}": partial(self._characters, at) for at in range(self._file_count)
        }

    @cached_property
    def _texts(self) -> list[str]:
        query = "SELECT DISTINCT item_id, printed_question FROM item_sources WHERE printed_question IS NOT NULL"
        printed = by_item(self._contents.results.rows(f"{query} ORDER BY ALL"))
        texts = []
        for item in self._contents.items:
            others = [copy["printed_question"] for copy in printed.get(item["item_id"], ())]
            wordings = [item["question"], *item["options"], *others]
            is_open = item["item_id"] not in self._contents.withheld.items
            texts.append(_BETWEEN.join(map(name_key, wordings if is_open else [])) + _BETWEEN)
        return texts

    @cached_property
    def _places(self) -> dict[str, np.ndarray]:
        codes = np.frombuffer("".join(self._texts).encode("utf-32-le"), np.uint32)
        order = np.argsort(codes, kind="stable")
        found, starts = np.unique(codes[order], return_index=True)
        places = zip(map(chr, found.tolist()), np.split(order, starts[1:]), strict=False)
        return {character: at for character, at in places if character != _BETWEEN}

    def _overview(self) -> dict[str, object]:
        return {
            "files": self._file_count,
            "ends": _packed(np.array(list(accumulate(map(len, self._texts))), np.int64)),
            "counts": {character: len(places) for character, places in self._places.items()},
            "variants": _variants(),
        }

    def _characters(self, number: int) -> dict[str, str]:
        own = (character for character in self._places if ord(character) % self._file_count == number)
        return {character: _packed(self._places[character]) for character in own}


@cache
def _variants() -> dict[str, str]:
    forms = {character: name_key(character) for character in map(chr, chain(*_VARIANTS))}
    return {character: form for character, form in forms.items() if form and form != character}


def _packed(rising: np.ndarray) -> str:
    """The steps between them, seven bits to a byte with the low ones first, in Base64."""
    packed = bytearray()
    for step in np.diff(rising, prepend=0).tolist():
        while step > 127:
            packed.append(step & 127 | 128)
            step >>= 7
        packed.append(step)
    return b64encode(packed).decode()
