"""Part the herbs that doctors write as one word before 各, such as 赤白芍 or 黄芪党参."""

import re
from functools import lru_cache

from tcmqa.formats.herb_list import COMMON_HERBS, CONTRACTIONS

_PREPARATION = re.compile(r"(?:麸炒|蜜炙|[生熟炒焦煅制炙醋酒盐蜜煨姜法清淡鲜干川怀广云杭北南全粉])?")
_TWO_PREPARATIONS = re.compile(r"生[熟炒炙煅制]|[炒炙煅制]生")  # 生炒薏苡仁
_FORM = re.compile(r"[炭粉末片]$")
_JOINT = re.compile(r"[和与及]")
_LONGEST_WORD = 40  # characters
_LONGEST_NAME = 8


def is_known_herb(name: str) -> bool:
    return len(_herbs_named(name)) == 1


def herbs_in(word: str) -> list[str]:
    """The word itself, unless it can be parted into known names in just one way."""
    if len(word) > _LONGEST_WORD:
        return [word]
    partings = _partings(word)
    return list(partings[0]) if len(partings) == 1 else [word]


@lru_cache(maxsize=4096)
def _partings(word: str) -> list[tuple[str, ...]]:
    """At most two, which is enough to know that there is a doubt. A known name is never parted further."""
    if herbs := _herbs_named(word):
        return [herbs]
    found: list[tuple[str, ...]] = []
    for end in range(2, min(len(word) - 1, _LONGEST_NAME + 1)):
        if first := _herbs_named(word[:end]):
            rest = word[end + 1 :] if _JOINT.match(word, end) else word[end:]
            found += [first + others for others in _partings(rest)]
    return list(dict.fromkeys(found))[:2]


def _herbs_named(name: str) -> tuple[str, ...]:
    """The herbs of one name or contraction, each with its preparation: 煅龙牡 is 煅龙骨 and 煅牡蛎."""
    if herbs := _listed(name):
        return herbs
    if (two := _TWO_PREPARATIONS.match(name)) and name[2:] in COMMON_HERBS:
        return two[0][0] + name[2:], two[0][1] + name[2:]
    preparation = _PREPARATION.match(name)
    assert preparation
    return tuple(preparation[0] + herb for herb in _listed(name[preparation.end() :]))


def _listed(name: str) -> tuple[str, ...]:
    if name in COMMON_HERBS or _FORM.sub("", name) in COMMON_HERBS:
        return (name,)
    return CONTRACTIONS.get(name, ())
