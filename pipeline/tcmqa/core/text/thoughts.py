"""Tell a model's thought from its answer, where both stand in one text."""

import re
from typing import NamedTuple

# What opens and what ends a thought. Local engines keep these tokens when they decode.
MARKERS = (
    ("<think>", "</think>"),  # Qwen, DeepSeek, GLM
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),  # EXAONE
    ("<seed:think>", "</seed:think>"),  # Seed-OSS
    ("◁think▷", "◁/think▷"),  # Kimi-VL
    ("[THINK]", "[/THINK]"),  # Magistral
    ("<|channel>thought", "<channel|>"),  # Gemma 4
    ("<unused94>thought", "<unused95>"),  # MedGemma
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),  # gpt-oss
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
)
# Without markers of their own: HuatuoGPT-o1's headings, and gpt-oss once a server has deleted its tokens.
_PLAIN_ENDS = ("## Final Response", "assistantfinal")

_OPENS = re.compile(
    "|".join(re.escape(opening) for opening, _ in MARKERS) + r"|\A\s*## Thinking\b|\Aanalysis(?=[A-Z\u4e00-\u9fff])"
)
# A quick first test, which Arrow can run over a column.
ANY_MARKER = "|".join(
    [*(re.escape(marker) for pair in MARKERS for marker in pair), "## Thinking", "^analysis", *_PLAIN_ENDS]
)
_ENDS = re.compile("|".join(map(re.escape, [*(end for _, end in MARKERS), *_PLAIN_ENDS])))


class Parted(NamedTuple):
    thought: str | None  # None if the text shows no thought; empty for an empty block
    answer: str
    is_unfinished: bool = False  # a thought was opened and never ended


def part_thought(text: str) -> Parted:
    """The opening marker may be missing, since many chat templates write it themselves."""
    ends = list(_ENDS.finditer(text))
    thought, answer = None, text
    if ends:
        thought = _OPENS.sub("", text[: ends[-1].start()]).strip()
        answer = text[ends[-1].end() :].strip()
    opening = _OPENS.search(answer)
    if not opening:
        return Parted(thought, answer)
    before, begun = answer[: opening.start()].strip(), answer[opening.end() :].strip()
    return Parted(f"{thought or ''}\n{begun}".strip(), before, is_unfinished=not before)
