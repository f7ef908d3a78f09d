"""Find the item that a prompt asks, and the order in which it shows the options.

The prompt decides, because it is what the model saw: a task may reorder its data's options, and a tool's numbers
count its own rows. A text must be a whole question of the corpus, and stand after the prompt's last example.
"""

import re
from collections.abc import Iterator

from tcmqa.core.text.letters import LETTER, LETTERS
from tcmqa.core.text.normal_forms import comparable, narrow
from tcmqa.corpus.lookup import Found, Lookup, NotFound, Reference
from tcmqa.evaluation.predictions.peer_logs.log_rows import Question
from tcmqa.evaluation.predictions.peer_logs.prompt_parts import Parts, lettered_order, parts_of, plain
from tcmqa.extraction.banks.stated_items import text_of

_UNKNOWN = NotFound("unknown", "no item has the question and options of its prompt")
_NOT_SHOWN = NotFound("mismatch", "its item's options could not be found with their letters in its prompt")
_MOST_STARTS = 400
_BEFORE_A_QUESTION = re.compile(r"[\s:,.。;?!)\]】>\"“]+")
# 选项：  Options:  答案是  （单选题）
_CUE = re.compile(
    r"(?:(?:(?:备选|候选|正确)?(?:选项|答案|答)[是为]?|(?i:options|choices|answer))\W{0,4}|\([^()\n]{1,12}\)\s*)\Z"
)
# An example's key, and more text after it; or options that could not be parted.
_GOES_ON = re.compile(
    rf"^\W*(?:答案?|(?i:answer))[^A-Za-z\n]{{0,6}}(?:{LETTER}[,、 ]*)+[.。]?\s*\n\s*\S|^[ \t(]*A[.、)]", re.MULTILINE
)


def join_prompt(finder: Lookup, asked: Question, ranked: list[str] | None) -> Found | NotFound:
    """Letters follow `ranked`, if the tool scored option texts."""
    found = _by_layout(finder, asked, ranked)
    if isinstance(found, Found) or ranked or not (asked.question and asked.options and asked.prompt):
        return found
    # In a layout of its own, the task's data tells the item, and the prompt only the order of its options.
    prompt = plain(asked.prompt)
    shown = lettered_order(prompt, asked.options) if _holds(prompt, asked.question) else None
    return (shown and _with_options(finder, asked.question, [shown], None)) or found


def _by_layout(finder: Lookup, asked: Question, ranked: list[str] | None) -> Found | NotFound:
    parts = _own_parts(asked)
    if parts:
        text, ends = parts.stem, _ends_before_options(parts.stem)
        option_lists = [ranked] if ranked else list(parts.option_lists())
    else:
        text = plain(asked.prompt or "").rstrip()
        ends = _ends_before_a_cue(text)
        option_lists = [options] if (options := ranked or _listed_options(asked, text)) else []
    stated = asked.question if not asked.prompt or _holds(text, asked.question) else None
    given_id = _telling_id(finder, asked.id)
    for question in _candidates(parts.earlier if parts else "", text, ends, stated):
        if finder.has_question(question) and (found := _with_options(finder, question, option_lists, given_id)):
            return found
    return _by_id(finder, given_id, stated or text[-500:], option_lists)


def _own_parts(asked: Question) -> Parts | None:
    """None also if the last lettered options are an example's."""
    parts = parts_of(asked.prompt or "")
    if not parts:
        return None
    is_before, is_after = _holds(parts.stem, asked.question), _holds(parts.rest, asked.question)
    if is_before != is_after:
        return parts if is_before else None
    return None if _GOES_ON.search(narrow(parts.rest).partition("\n")[2]) else parts


def _holds(text: str, question: str | None) -> bool:
    if not question:
        return False
    return question in text or comparable(question) in comparable(text)


def _listed_options(asked: Question, prompt: str) -> list[str] | None:
    """The data's options, if the prompt ends by listing them in that order, or if the log has no prompt."""
    if not asked.prompt or not asked.options:
        return asked.options
    listed = comparable("".join(asked.options))
    return asked.options if listed in comparable(prompt)[-len(listed) - 100 :] else None


def _ends_before_options(stem: str) -> list[int]:
    """A heading or an instruction may stand between the question and its options."""
    stem = narrow(stem).rstrip().removesuffix("|").rstrip()
    breaks = [found.start() for found in re.finditer(r"\n\s*", stem)]
    cue = _CUE.search(stem, max(len(stem) - 30, 0))
    return [len(stem), *([cue.start()] if cue else []), *reversed(breaks[-3:])]


def _ends_before_a_cue(prompt: str) -> list[int]:
    """Only lines that wait for the answer are passed over, since an example may stand before any other."""
    text = narrow(prompt)
    ends = [len(text)]
    while len(ends) < 4:
        if cue := _CUE.search(text, max(len(text) - 30, 0)):
            text = text[: cue.start()].rstrip()
        elif text.endswith(":"):
            text = text.rpartition("\n")[0].rstrip()
        else:
            break
        ends.append(len(text))
    return ends


def _candidates(earlier: str, text: str, ends: list[int], stated: str | None) -> Iterator[str]:
    """The longest first, so that a question is taken with its case."""
    starts = _starts(text)
    for end in dict.fromkeys(ends):
        yield from (text_of(text[start:end]) for start in starts if start < end)
    if stated:
        yield stated
    # What looked like an example's options may be lettered statements in the question.
    for start in reversed(_starts(earlier)[-40:] if earlier else []):
        yield from (text_of(earlier[start:] + text[:end]) for end in ends[:2])


def _starts(text: str) -> list[int]:
    return [0, *(found.end() for found in _BEFORE_A_QUESTION.finditer(narrow(text)))][-_MOST_STARTS:]


def _with_options(
    finder: Lookup, question: str, option_lists: list[list[str]], given_id: str | None
) -> Found | NotFound | None:
    if not option_lists:
        return _open_item(finder.find_all([Reference(given_id, None, question)])[0])
    for options in option_lists:
        for texts in _spellings(options):
            if found := finder.by_text(question, texts):
                return found
    return None


def _spellings(options: list[str]) -> Iterator[list[str]]:
    """As shown, as a bank's reader would clean them, and without the letters that the data had of its own."""
    yield options
    cleaned = [text_of(option) for option in options]
    if cleaned != options:
        yield cleaned
    labels = [re.match(rf"\(?{own}[.、:)\s]\s*", narrow(text)) for own, text in zip(LETTERS, cleaned, strict=False)]
    if all(labels):
        yield [text[label.end() :] for label, text in zip(labels, cleaned, strict=False) if label]


def _telling_id(finder: Lookup, given_id: str | None) -> str | None:
    """A plain number may only count the rows of the task's data."""
    if given_id and given_id.isdecimal() and not finder.is_our_id(given_id):
        return None
    return given_id


def _by_id(finder: Lookup, given_id: str | None, text: str, option_lists: list[list[str]]) -> Found | NotFound:
    """For a question that is worded otherwise than the corpus has it. The options must still be the item's."""
    if not given_id or not text:
        return _UNKNOWN
    if not option_lists:
        found = finder.find_all([Reference(given_id, None, text)])[0]
        return _open_item(found) if isinstance(found, Found) else _UNKNOWN
    joins = (finder.find_all([Reference(given_id, None, text, options)])[0] for options in option_lists)
    return next((found for found in joins if isinstance(found, Found)), _UNKNOWN)


def _open_item(found: Found | NotFound) -> Found | NotFound:
    if isinstance(found, Found):
        return _NOT_SHOWN if found.order else found
    if found.kind == "ambiguous":
        return NotFound("unknown", "its question is asked in several tasks; give the task's data our item ids")
    return _NOT_SHOWN
