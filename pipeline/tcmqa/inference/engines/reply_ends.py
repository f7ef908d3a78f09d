"""Where a reply ends: at a protocol's stop strings, or where a base model has answered and only writes on.

A change to the rules for base models changes their replies, and so needs a new number in model_pins.py.
"""

import re
from dataclasses import dataclass

from tcmqa.core.text.thoughts import part_thought
from tcmqa.inference.engines.interface import Request

_MOST_TOKENS_OF_A_BARE_ANSWER = 32
_OPENING_CHARACTERS = 16
_CUE = re.compile(r"(?:答案?|answer)\s*(?:是|为|為|is)?\s*[:：]?\s*\Z", re.IGNORECASE)
# The group `end` of each pattern is where the reply ends.
_FIRST_LINE = re.compile(
    r"""
    [^\s:：] (?P<end>)
    (?: [^\S\n]* \n                                         # B⏎, but not 答案：⏎
      | [^\S\n]+ \d+ [.．、] (?=\D)                          # B 2. 下列…
      | [^\S\n]* (?: 问题 | 問題 | 题目 | 題目 | Question ) [:：]
    )
    """,
    re.VERBOSE,
)
_ANSWER_LINE = re.compile(
    r"""
    (?: \A | ^ .{0,12} (?: 答案 | [Aa]nswer ) (?: 是 | 为 | 為 | \ is )? \** [:：]? ) [\s*]*
    (?: [A-EＡ-Ｅ] (?: [ 、,，和]* [A-EＡ-Ｅ] )* [*.。 ]* (?P<end>) \n    # 答案：AC⏎
      | [A-EＡ-Ｅ] [.．、] [^\n，,：:]+ (?P<end_of_text>) \n\n (?= [^\sA-EＡ-Ｅ] )  # 答案：B. 肝, and no next option
    )
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class ReplyEnd:
    patterns: tuple[re.Pattern[str], ...] = ()
    # One of these has just been written wherever a look at the whole text is worth its time.
    signs: tuple[str, ...] = ()
    # An engine that knows only stop strings can stop at these. If `find` does not agree, it has to write on.
    likely_stops: tuple[str, ...] = ()

    def find(self, text: str) -> int | None:
        """A thought may hold any text, so only what follows it is searched."""
        if not self.patterns:
            return None
        parted = part_thought(text)
        if parted.thought is not None and not parted.answer:
            return None
        start = 0 if parted.thought is None else text.rfind(parted.answer)
        found = (pattern.search(text[start:]) for pattern in self.patterns)
        return min((start + match.start(str(match.lastgroup)) for match in found if match), default=None)


def reply_end(request: Request, is_plain: bool) -> ReplyEnd:
    """`is_plain`: the prompt has no chat template around it, so nothing tells the model that its turn is over."""
    decoding = request.decoding
    if stops := decoding.stop_early:
        any_stop = "|".join(map(re.escape, stops))
        return ReplyEnd((re.compile(f"(?P<end>{any_stop})"),), stops, stops)
    if not is_plain or decoding.stop or decoding.schema:
        return ReplyEnd()
    opening = _opening(request.prompt)
    repeated = (re.compile(rf"\S(?P<end>)\s*{re.escape(opening)}"),) if opening else ()
    is_short = decoding.max_new_tokens <= _MOST_TOKENS_OF_A_BARE_ANSWER
    if not decoding.thinking and (is_short or _CUE.search(request.prompt[-40:])):
        return ReplyEnd((_FIRST_LINE, *repeated), ("\n",), ("\n",))
    stops = (opening,) if opening else ()
    return ReplyEnd((_ANSWER_LINE, *repeated), ("\n", *stops), stops)


def _opening(prompt: str) -> str | None:
    """How the instructions begin, and so how the next question would. A question itself may well be quoted."""
    first, _, rest = prompt.partition("\n\n")
    if not rest or rest.startswith("A. ") or "\n" in first or len(first) < _OPENING_CHARACTERS:
        return None
    return first[:_OPENING_CHARACTERS]
