"""Read a reply to a choice item: the literal scan, and the careful reading."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tcmqa.formats.replies import without_thinking
from tcmqa.text.letters import LETTERS, letter_range
from tcmqa.text.normalise import comparable, fold

# A letter on its own: not in DNA, 维生素B, B超, A型 or C反应蛋白.
_LETTER = (
    r"(?<![A-Za-z])(?<!维生素)(?<!vitamin )(?<!Vitamin )(?<!°)[A-J]{1,10}(?![A-Za-z\d]|"
    r"\s?(?:型|超|细胞|族|级|反应|肽|群|肝)(?!\W*$)|超|型)"
)
_ONE = rf"(?:选项|(?i:options? ))?[(\[【〖\"'“「]?\s?{_LETTER}\s?[)\]】〗\"'”」]?(?:选?项)?"
_LIST = rf"{_ONE}(?:(?:\s?[,、;/+&和与及]\s?|,? and |以及| |(?<=[)\]】])){_ONE}){{0,9}}"
_LEAD = r"[\s:\"'\[]{0,8}"
_ANSWER_LABEL = re.compile(
    r"(?<!错误)(?<!错误的)(?:答案|正确的?(?:选项|选择)|最(?:佳|合适|恰当)的?选项|(?<![回解问作])答(?=:)|"
    r"(?i:\banswers?|correct (?:option|choice)s?))"
    r"[】\]\"']?\s?(?:选项)?(?:应该?|就|可能)?(?:是|为|选择?|有|包括|(?i:is|are|should be|would be))?"
)
_CHOOSING = re.compile(
    r"(?<![不勿别误错])(?<!不[应能宜可该要])(?<!不应该)(?:选择?(?!项)|选项[是为]|正确的[是有]|"
    r"改[为成]|更正为|应该?[是为]|而是|(?<=[A-J],)是|(?i:choose|pick|select|go with|\bit is|\bit's))了?"
)
_LETTERS_HERE = re.compile(rf"{_LEAD}(?P<list>{_LIST})")
_LOWER_CASE = re.compile(rf"{_LEAD}\(?([a-e](?:[,、 ]{{0,2}}[a-e]){{0,4}})\)?[\s.。\"}}]*$")
_REJECTED = re.compile(
    r"\s?\(?(?:都|均|也|则|显然)?是?(?:不对|不正确|错误?|不符合|不选|不是|可排除|(?i:is (?:not|wrong|incorrect)))"
)
_HEDGE = re.compile(r",?\s?(?:或者?是?|还是|也可[能以][是选]|or\b(?: maybe)?)\s?\(?[A-J](?![A-Za-z])")
_AMONG = re.compile(r"[之当]?中(?!医|药|风)|这?[四五几]个")
_ENGLISH_WORD = re.compile(r"(?:A|I) (?!and |is |or )[a-z]{2}|I'")
_SECOND_THOUGHT = re.compile(
    r"更正|纠正|修正|不对|等等|抱歉|错了|重新|再想|改[为成选]|最终|(?i:actually|wait|correction|on second)"
)
_REFUSAL = re.compile(r"\W{0,8}(?:无|没有|题目|不确定|不存在|(?i:none|unknown))")
_APPROVED = re.compile(
    rf"(?<!除)(?<!除了)(?P<list>{_LIST})\s?\(?(?:的?(?:说法|描述|叙述))?(?:都|均|才)?[是为]?(?:正确|对的|对(?!\w)|符合题意|"
    r"最合适|最符合|最佳|(?i:is (?:the )?(?:correct|right)|are correct))"
)
_LISTED_OPTION = re.compile(r"(?:^|(?<=[\s,;、和与及]))[-\s]{0,3}\(?([A-J])(?:[.、):]\s?|(?P<loose>[ (]))(?=\S)")
_ANY_LETTER = re.compile(_LETTER)
_NEXT_QUESTION = re.compile(r"\n\s{0,4}(?:(?:问题?|题目|(?i:question))\s?\d{0,3}:|\d{1,3}[.、].{4,200}\nA[.、])")
_RANGE = re.compile(r"(?<![A-Za-z-])([A-J])[-~—–至到]([A-J])(?![A-Za-z-])")
_LETTER_LINES = re.compile(r"(?:(?:^|(?<=:)) ?(?:- ?|\d[.、] ?)?[A-J]\.? ?(?:\n|\Z)){2,10}", re.MULTILINE)
_ODD_JOINT = re.compile(r"(?<![A-Za-z])([A-J]) ?[.|] ?(?=[A-J] ?(?:[.|。]|$))", re.MULTILINE)
_CIRCLED = str.maketrans("ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿ", LETTERS)
_MARKUP = re.compile(r"[*`${}]|\\(?:text|mathrm|mathbf|textbf)|</?(?:b|strong|eoa|eoe)>")
_DENIAL = re.compile(
    r"不[是选宜可能应适]|并非|而非|排除|除了?\s?[A-J]|[禁忌]用|无法|不确定|抱歉|(?i:\bnot\b|cannot|except)"
)
_LONGEST_TAIL = 6000  # characters; the conclusion of a long reply is at its end


class ChoiceReading(NamedTuple):
    letters: str  # empty if unreadable
    rule: str


UNREADABLE = ChoiceReading("", "unreadable")


def scan(reply: str, options: int = 5) -> str:
    """Every capital A to E in the text, as the TCMQA paper reads a reply. `Answer: C` is AC."""
    return "".join(letter for letter in LETTERS[: max(options, 5)] if letter in reply)


def read_choice(reply: str, options: Sequence[str] = ()) -> ChoiceReading:
    """What a person would say the reply chose, and the rule that decided."""
    text = _MARKUP.sub(
        "", fold(without_thinking(reply)).replace("<answer>", " answer:").replace("\\boxed", " answer:")
    ).strip()
    text = text if len(text) < 2 * _LONGEST_TAIL else f"{text[:_LONGEST_TAIL]}\n{text[-_LONGEST_TAIL:]}"
    text = _with_plain_lists(text.translate(_CIRCLED))
    # A model may run on into a question of its own, or repeat ours before it answers.
    for part in dict.fromkeys((_NEXT_QUESTION.split(text)[0].strip(), text)):
        reading = _declared(part, options) or _undeclared(part, options)
        if reading.letters and reading.rule in ("answer label", "correction", "opening letters"):
            break
    allowed = LETTERS[: len(options) or 5]
    return reading if reading.letters and set(reading.letters) <= set(allowed) else UNREADABLE


def _with_plain_lists(text: str) -> str:
    """`A-C`, `A.B.C` and a letter per line, all as `A、B、C`."""
    text = _RANGE.sub(lambda span: "、".join(letter_range(span[1], span[2])) or span[0], text)
    text = _LETTER_LINES.sub(lambda lines: "、".join(re.findall("[A-J]", lines[0])) + "\n", text)
    return _ODD_JOINT.sub(r"\1、", text).strip()


def _declared(text: str, options: Sequence[str]) -> ChoiceReading | None:
    """The last labelled answer, unless the reply then thinks again."""
    found: ChoiceReading | None = None
    end = 0
    for label in _ANSWER_LABEL.finditer(text):
        letters = _choice_at(text, label.end(), options)
        is_labelled = text[label.end() : label.end() + 1] == ":" or label[0].endswith(("】", "是", "为"))
        if letters is None and is_labelled and _REFUSAL.match(text, label.end()):
            letters = ""
        if letters is not None:
            found, end = ChoiceReading(letters, "answer label"), label.end()
    opening = None if found else _choice_at(text, 0, options, by_text=False)
    for verb in _CHOOSING.finditer(text, end):
        letters = _choice_at(text, verb.end(), options, by_text=False)
        is_conditional = re.search(
            r"(?:若|如果|假如|(?i:\bif ))[^。\n]*$", text[max(verb.start() - 40, 0) : verb.start()]
        )
        if letters is not None and not is_conditional:
            if not end and not opening:
                found = ChoiceReading(letters, "choosing verb")
            elif _SECOND_THOUGHT.search(text, max(end, verb.start() - 60), verb.end()):
                found = ChoiceReading(letters, "correction")
    return found


def _choice_at(text: str, position: int, options: Sequence[str], by_text: bool = True) -> str | None:
    """The letters stated here; empty if they are hedged; None if none are."""
    match = _LETTERS_HERE.match(text, position)
    line = text[position : position + 400].lstrip(": \n").partition("\n")[0]
    spelled = _spelled_out(line.partition("。")[0], options, whole=True) if by_text else ""
    if spelled and not (match and len(comparable(line)) == len(match["list"].strip())):
        return spelled
    if (
        match
        and (ours := re.match(r"(\W?[A-J]\W?)[,;]\s?[A-J]、", match["list"]))
        and _REJECTED.match(text, match.end())
    ):
        return _as_set(ours[1])  # C，A、B均不对
    if (
        not match
        or _AMONG.match(text, match.end())
        or _ENGLISH_WORD.match(text, match.start("list"))
        or _REJECTED.match(text, match.end())
    ):
        lower = _LOWER_CASE.match(line)
        return _as_set(lower[1].upper()) if lower and (by_text or not position) else None
    if _HEDGE.match(text, match.end()):
        return ""
    stated = re.findall(_LETTER, match["list"])
    if len(stated) > 1 and _REJECTED.search(text, match.end(), match.end() + 8):
        return None
    if (
        any(list(group) != sorted(set(group)) and len(group) > 2 for group in stated)
        and text[match.end() : match.end() + 1].isalpha()
    ):
        return None  # an abbreviation, such as DIC
    return (
        _with_listed_options(text, match, options) if len(stated) == 1 == len(stated[0]) else _as_set("".join(stated))
    )


def _with_listed_options(text: str, first: re.Match[str], options: Sequence[str]) -> str:
    """Options may be listed with their text. All of them, or a letter with another's text, choose nothing."""
    block = text[first.start("list") :][:1500].partition("\n\n")[0]
    block = re.split(r"解析|解释|因为|理由|分析|。\s?(?![A-J][.、])", block)[0]
    own = dict(zip(LETTERS, map(comparable, options), strict=False))
    listed = [
        match
        for match in _LISTED_OPTION.finditer(block)
        if not match["loose"] or comparable(block[match.end() :]).startswith(own.get(match[1]) or "\0")
    ]
    letter = _as_set(first["list"])[:1]
    if not listed or listed[0].start():
        return letter
    ends = [match.start() for match in listed[1:]] + [len(block)]
    said = {match[1]: block[match.end() : end].strip(" \n和与及") for match, end in zip(listed, ends, strict=True)}
    if len(said) == 1:
        other = _spelled_out(said[listed[0][1]].partition("\n")[0], options, whole=True)
        return letter if other in ("", letter) else ""
    if any(re.search("错误|不正确|不对|正确", words) for words in said.values()) and not all(
        _spelled_out(words, options, whole=True) for words in said.values()
    ):
        return _as_set("".join(name for name, words in said.items() if re.search("(?<!不)正确", words)))
    said = {name: words for name, words in said.items() if name == letter or not _discusses(words, options)}
    is_echo = len(said) >= (len(options) or 4) and not _ANSWER_LABEL.search(text, 0, first.end())
    return "" if is_echo else _as_set("".join(said))


def _discusses(words: str, options: Sequence[str]) -> bool:
    """Whether the words are an option's text and then a remark on it."""
    said, forms = comparable(words.partition("\n")[0]), [comparable(option) for option in options if option]
    return said not in forms and any(said.startswith(form) and len(said) > len(form) + 2 for form in forms)


def _undeclared(text: str, options: Sequence[str]) -> ChoiceReading:
    if (spelled := _spelled_out(text, options, whole=True)) and len(text) > 2:
        return ChoiceReading(spelled, "option text")
    if (opening := _choice_at(text, 0, options, by_text=False)) is not None and not re.match(
        r"\W?(?:选项.|.选?项)\W?.{8}", text
    ):
        return ChoiceReading(opening, "opening letters")
    if approved := "".join(match["list"] for match in _APPROVED.finditer(text)):
        return ChoiceReading(_as_set("".join(re.findall(_LETTER, approved))), "called correct")
    last_line = text.rpartition("\n")[2]
    if (closing := _LETTERS_HERE.match(last_line)) and not comparable(last_line[closing.end() :]):
        return ChoiceReading(_as_set("".join(re.findall(_LETTER, closing["list"]))), "closing letters")
    if _DENIAL.search(text) or len(text) > 300:
        return UNREADABLE
    mentioned = [m for m in _ANY_LETTER.finditer(text) if len(m[0]) == 1 and not _ENGLISH_WORD.match(text, m.start())]
    spelled = _spelled_out(text, options, whole=False)
    if len({match[0] for match in mentioned}) == 1 and not _REJECTED.search(text) and spelled in ("", mentioned[0][0]):
        return ChoiceReading(mentioned[0][0], "only letter")
    return ChoiceReading(spelled, "option text") if spelled and not _REJECTED.search(text) else UNREADABLE


def _spelled_out(text: str, options: Sequence[str], whole: bool) -> str:
    """The options whose text this is; or, if not `whole`, the one option whose text it contains."""
    said = comparable(text)
    if not said or not options:
        return ""
    forms = [comparable(option) for option in options]
    if said in forms:
        return LETTERS[forms.index(said)]
    parts = [comparable(part) for part in re.split("[,、;\n]|和|以及", text) if comparable(part)]
    if len(parts) > 1 and all(part in forms for part in parts):
        return _as_set("".join(LETTERS[forms.index(part)] for part in parts))
    if whole:
        return ""
    inside = [
        form
        for form in forms
        if form and (form in said if len(form) > 1 else said.endswith(("是" + form, "为" + form)))
    ]
    longest = {
        form for form in inside if said.count(form) > sum(said.count(o) for o in set(inside) if form in o != form)
    }
    return LETTERS[forms.index(longest.pop())] if len(longest) == 1 else ""


def _as_set(text: str) -> str:
    return "".join(letter for letter in LETTERS if letter in text)
