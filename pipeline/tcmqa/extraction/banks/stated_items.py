"""A row's question and options, wherever the row keeps them."""

import re
from typing import Any

from tcmqa.core.text.columns import cell_text, structured
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import fold
from tcmqa.errors import InputError
from tcmqa.extraction import markers
from tcmqa.extraction.rules.options import mark_options
from tcmqa.extraction.rules.token import Kind, Token
from tcmqa.extraction.spans import Paper
from tcmqa.readers.markup.fragments import without_markup
from tcmqa.readers.pages import Line

_MAY_HOLD_MARKUP = re.compile(r"[\\<&_\r]|!\[")
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?![a-z]{2}|u\b)|_x000D_")
_BREAK_TAG = re.compile(r"<br\s?/?>")
_ANY_CASE = LETTERS + LETTERS.lower()
_PREFIX = re.compile(rf"(?:[(\[【]([{_ANY_CASE}])[)\]】]|([{_ANY_CASE}])\s?[.、:)]|(?P<spaced>[{LETTERS}])\s)\s*")
_NEXT_LETTER = re.compile(rf"[{LETTERS}](?![A-Za-z])(?:$|[、,和与及均都皆两])")
_AFTER_OWN_LETTER = re.compile("[型族类群级组区期波超点链]|细胞|淋巴|蛋白|抗[原体]|受体")
LABEL_KEYS, _TEXT_KEYS = ("label", "key", "letter", "id"), ("text", "value", "content", "option", "选项内容", "内容")


def question_and_options(fields: dict[str, Any]) -> tuple[str, list[str]]:
    """Raises `InputError` for options that are mislabelled."""
    question = text_of(fields.get("question"))
    given = structured(fields.get("options"))
    if isinstance(given, dict | list) and given:
        return question, _from_structure(given)
    if cell := text_of(given):
        found = _find_run(cell)
        return question, found[1] if found and not found[0] else _unprefixed(
            re.split(r"\n|\|" if re.search(r"\n|\|", cell) else "[;；]", cell)
        )
    if "A" in fields and (options := _unprefixed([fields.get(letter) for letter in LETTERS])):
        return question, options
    return _find_run(question) or (question, [])


def stated_item(fields: dict[str, Any]) -> tuple[str | None, list[str] | None]:
    """What a reply or response repeats of its item: the question, the options, both or neither."""
    if not any(cell_text(fields.get(name)) for name in ("question", "options", "A")):
        return None, None
    return question_and_options(fields)


def text_of(value: Any, keep_markup: bool = False) -> str:
    if isinstance(value, list):  # several mapped columns
        return "\n".join(filter(None, (text_of(part, keep_markup) for part in value)))
    text = cell_text(value)
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    text = _ESCAPED_BREAK.sub("\n", text).replace("\r\n", "\n")
    return (_BREAK_TAG.sub("\n", text) if keep_markup else without_markup(text)).strip()


def _from_structure(given: dict[str, Any] | list[Any]) -> list[str]:
    labels: list[Any]
    if isinstance(given, dict):
        labels, texts = list(given), list(given.values())
        if isinstance(given.get("label"), list) and isinstance(given.get("text"), list):
            labels, texts = given["label"], given["text"]
    elif all(isinstance(part, dict) for part in given):
        labels = [next((part[key] for key in LABEL_KEYS if key in part), None) for part in given]
        texts = [next((part[key] for key in _TEXT_KEYS if key in part), None) for part in given]
    elif all(isinstance(part, tuple | list) and len(part) == 2 for part in given):  # a Parquet map
        labels, texts = [part[0] for part in given], [part[1] for part in given]
    else:
        return _unprefixed(given)
    names = [fold(cell_text(label)).strip(" .、:()")[-1:].upper() for label in labels]
    expected = (list(LETTERS[: len(names)]), list("0123456789"[: len(names)]), list("123456789"[: len(names)]))
    if any(names) and (sorted(names) not in expected or len(names) != len(texts)):
        raise _mislabelled(names)
    return _unprefixed([text for _, text in sorted(zip(names, texts, strict=True), key=lambda pair: pair[0])])


def _unprefixed(values: list[Any]) -> list[str]:
    texts = [text_of(value) for value in values]
    while texts and not texts[-1]:
        texts.pop()
    prefixes = [_PREFIX.match(fold(text[:6])) for text in texts]
    if _are_own_letters(texts, prefixes):
        return texts
    labels = [prefix[prefix.lastindex or 1].upper() if prefix else "?" for prefix in prefixes]
    in_place = sum(label == letter for label, letter in zip(labels, LETTERS, strict=False))
    is_shuffled = sorted(labels) == list(LETTERS[: len(labels)])
    if 2 * in_place <= len(texts) and not is_shuffled:
        return texts  # `E. coli` is an option's own text
    # One prefix may have lost its punctuation.
    labels = [
        text[:1] if label == "?" and text[:1] == due else label
        for label, text, due in zip(labels, texts, LETTERS, strict=False)
    ]
    if sorted(labels) != list(LETTERS[: len(texts)]):
        raise _mislabelled(labels)
    bare = [text[prefix.end() if prefix else 1 :].strip() for text, prefix in zip(texts, prefixes, strict=True)]
    return [text for _, text in sorted(zip(labels, bare, strict=True))]


def _are_own_letters(texts: list[str], prefixes: list[re.Match[str] | None]) -> bool:
    """`B 型肝炎` and `A、C均是` start with a letter that is no label."""
    found = [(prefix, fold(text[prefix.end() :])) for text, prefix in zip(texts, prefixes, strict=True) if prefix]
    if not found or all(prefix[0].rstrip().endswith("、") and _NEXT_LETTER.match(rest) for prefix, rest in found):
        return True
    if not all(prefix["spaced"] for prefix, _ in found):
        return False
    letters = [prefix["spaced"] for prefix, _ in found]
    rests = {rest for _, rest in found}
    is_bound = 2 * sum(bool(_AFTER_OWN_LETTER.match(rest)) for _, rest in found) > len(found)
    return letters != sorted(letters) or len(rests) == 1 or is_bound


def _find_run(text: str) -> tuple[str, list[str]] | None:
    """The text before a closing run of options, and the options."""
    lines = [Line(1, at, line.strip()) for at, line in enumerate(text.split("\n")) if line.strip()]
    cell = Paper("", lines)
    tokens = mark_options([Token(Kind.TEXT, at, cell.texts[at], folded) for at, folded in enumerate(cell.folded)])
    runs = [at for at, token in enumerate(tokens) if token.options]
    if not runs:
        prefixes = [prefix for token in tokens if (prefix := _PREFIX.match(token.folded))]
        if len(prefixes) > 2:
            raise _mislabelled([prefix[prefix.lastindex or 1] for prefix in prefixes])
        return None
    options = [option for at in runs for option in tokens[at].options or []]
    options[-1].text += [token.span() for token in tokens[runs[-1] + 1 :]]
    symbols = tuple(markers.parse_marker(cell.fold(option.marker)).symbol for option in options)
    ranks = markers.ranks(symbols) or []
    if sorted(ranks) != list(range(len(options))):
        raise _mislabelled(list(symbols))
    texts = [cell.text(options[ranks.index(rank)].text).rstrip("|;；") for rank in range(len(options))]
    return "\n".join(token.printed for token in tokens[: runs[0]]).strip(), texts


def _mislabelled(labels: list[str]) -> InputError:
    return InputError(f"its options are labelled {', '.join(labels)}")
