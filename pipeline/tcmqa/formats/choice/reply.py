"""A reply as the careful reading sees it: an outline, and the options that each of its marks refers to."""

import re
from dataclasses import dataclass

from tcmqa.formats.choice.polarity import Polarity

MARK = "§"  # in the outline, `答案：A. 人参、C. 白术。` is `答案:§。`
# What may follow a complete answer: a pause, or the start of its reason.
PAUSE = r"(?:\ ?(?:[^\w\s§]|\n|$)|\ ?(?:因为|解析|理由|(?i:because|since)))"
LEAD = r"""[\s:"\[✓▣→]{0,10}$"""  # what may stand between a label or verb and its answer

_NEAR = 160  # characters; no pattern looks further from a mark, which keeps the time linear
_SENTENCE_END = re.compile(r"[。;!?\n]|\.\ ")
_CLAUSE_END = re.compile(r"[,。;:!?\n]|\.\ ")
_HEADS_ENTRY = re.compile(r"(?:[\n。;:]|\.\ )\ ?[✓✗]?\ ?(?:对于|至于)?$")
_ENDS_NAME = re.compile(rf"[证穴]?{PAUSE}|加减|主之|治疗")
_STANDS_ALONE = re.compile(
    r"""\ ?(?: [。!\n] | ,\ ?§ | [.,:;)"\]]*\ ?(?:\n|$) | [,.(]?\ ?(?:因为|解析|理由|(?i:because|explanation)))""",
    re.VERBOSE,
)
_FINISHED = re.compile(rf"""(?:[。.!✓✗{MARK}]|正确|错误|题意|合适|符合|不符|[对错]|correct|wrong)[ )\]"”」]*$""")


@dataclass(frozen=True)
class OptionReference:
    """One option, or a list of them, at one place in the outline."""

    at: int
    letters: str
    has_letter: bool
    has_text: bool
    is_unclear: bool  # its letter and text disagree, or it is not clear where the list ends
    is_called_option: bool
    before: str  # the outline just before it; a reply starts with a line break
    after: str

    @property
    def sentence_before(self) -> str:
        return _SENTENCE_END.split(self.before)[-1]

    @property
    def clause_before(self) -> str:
        return _CLAUSE_END.split(self.before)[-1].strip()

    @property
    def sentence_after(self) -> str:
        return _SENTENCE_END.split(self.after, maxsplit=1)[0]

    @property
    def ends_name(self) -> bool:
        """False where it is only the start of a longer phrase, as in 桂枝汤加葛根."""
        return bool(_ENDS_NAME.match(self.after))

    @property
    def is_complete(self) -> bool:
        return self.has_letter or self.ends_name

    @property
    def stands_alone(self) -> bool:
        """Whether nothing is said of it, except perhaps why it is chosen."""
        return bool(_STANDS_ALONE.match(self.after))

    @property
    def heads_entry(self) -> bool:
        """Whether it starts a line or a sentence, as in a walk through the options."""
        return bool(_HEADS_ENTRY.search(self.before[-8:]))


def surroundings(outline: str, at: int) -> tuple[str, str]:
    before = outline[at - _NEAR : at] if at >= _NEAR else f"\n{outline[:at]}"
    return before, outline[at + 1 : at + _NEAR]


@dataclass(frozen=True)
class ParsedReply:
    outline: str
    references: list[OptionReference]
    shown: str  # the item's letters
    knows_options: bool
    question: str | None
    polarity: Polarity
    may_be_several: bool  # the item has several answers, or its question sounds so

    @property
    def ends_sentence(self) -> bool:
        return self.outline.rstrip(' )]"”」').endswith(("。", ".", "!"))

    @property
    def is_finished(self) -> bool:
        """False if it seems to be cut off in mid-sentence."""
        return bool(_FINISHED.search(self.outline[-16:]))
