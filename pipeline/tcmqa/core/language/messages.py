"""English text that remembers how it was put together, so that it can be said again in another language."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from tcmqa.core.language.catalogues import ENGLISH, PAGES, translations
from tcmqa.core.language.stored_text import translate_stored

_CHINESE_SEPARATORS = {", ": "、", "; ": "；", ": ": "：", " ": "", ". ": "。"}


class Message(str):
    """An f-string or a method of str gives plain English. Use `_`, `joined` and + to keep the languages."""

    say: Callable[[str], str]

    def __new__(cls, say: Callable[[str], str]) -> Self:
        message = super().__new__(cls, say(ENGLISH))
        message.say = say
        return message

    def __add__(self, other: str) -> "Message":
        return joined("", [self, other])

    def __radd__(self, other: str) -> "Message":
        return joined("", [other, self])

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def in_language(value: Any, language: str) -> Any:
    """Anything but a message, such as a model's name, stays as it is."""
    return value.say(language) if isinstance(value, Message) else value


def _(template: str, /, **values: Any) -> str:
    """`template` is for str.format, and must be a literal, which `make messages` can find."""

    def say(language: str) -> str:
        translated = translations(PAGES, language).get(template, template)
        return translated.format_map({name: in_language(value, language) for name, value in values.items()})

    return Message(say)


def joined(separator: str, parts: Iterable[str]) -> Message:
    listed = list(parts)

    def say(language: str) -> str:
        between = in_language(separator, language)
        if language != ENGLISH:
            between = _CHINESE_SEPARATORS.get(between, between)
        return str.join(between, [in_language(part, language) for part in listed])

    return Message(say)


def stored(text: str) -> Message:
    """Of English that a release holds."""
    return text if isinstance(text, Message) else Message(lambda language: translate_stored(text, language))
