"""Find questions that differ only in wording, without comparing all pairs."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from rapidfuzz import process
from rapidfuzz.distance import Indel

from tcmqa.core.text.normal_forms import comparable
from tcmqa.core.text.opposites import NEGATIONS, OPPOSITES

# Words that frame a question and say nothing about its subject.
_FRAMING = re.compile(
    "(?:下列|以下|下述|下面)(?:各项|选项|几项|各组)?中?|哪(?:一|几)?[项个种些组]|何[者项种]|的是|患者|病人|治疗|"
    "[应宜]该?(?=首?[选用取为是])|选用|选择|首选|[的其是为有性]"
)
# A difference in any of these makes another question, however long the rest is.
_DECISIVE = re.compile(
    "[^\u4e00-\u9fff]|[一二三四五六七八九十百千万半两零甲乙丙丁戊心肝脾肺肾胃胆肠红白黄青黑紫淡"
    f"岁年月周日天时分秒{NEGATIONS}{''.join(OPPOSITES)}]"
)
_SHORTEST_WITH_TYPOS = 20  # in a shorter question, every character of substance matters
_MOST_EDITS = 4


def near_copies(questions: Iterable[tuple[str, Hashable, str]], similarity: float) -> dict[str, str]:
    """Given (id, its options and correct text, question), best first: the id that each near copy merges into.

    Only questions with the same options, correct text and decisive characters are compared at all. Each is
    compared with a group's first, so that small differences cannot chain into a large one.
    """
    sharing: dict[Hashable, list[tuple[str, str]]] = defaultdict(list)
    for item_id, answer, question in questions:
        sharing[answer].append((item_id, question))
    merged = {}
    for members in (members for members in sharing.values() if len(members) > 1):
        blocks: dict[str, dict[str, str]] = defaultdict(dict)
        for item_id, question in members:
            core = _FRAMING.sub("", comparable(question))
            leaders = blocks["".join(_DECISIVE.findall(core))]
            if len(core) > 1 and (leader := _leader(core, leaders, similarity)):
                merged[item_id] = leader
            else:
                leaders[core] = item_id
    return merged


def _leader(core: str, leaders: dict[str, str], similarity: float) -> str | None:
    if core in leaders or len(core) < _SHORTEST_WITH_TYPOS:
        return leaders.get(core)
    edits = min(_MOST_EDITS, int(2 * len(core) * (1 - similarity) + 1e-9))
    closest = process.extractOne(core, leaders.keys(), scorer=Indel.distance, score_cutoff=edits)
    # A case's last words are what is asked, and two questions on one case may differ only there.
    return leaders[closest[0]] if closest and closest[0][-4:] == core[-4:] else None
