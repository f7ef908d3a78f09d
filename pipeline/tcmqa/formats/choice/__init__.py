"""Read a reply to a choice item: the literal scan, and the careful reading."""

from collections.abc import Mapping, Sequence

from tcmqa.core.text.letters import LETTERS
from tcmqa.formats.choice.markup import plain_text
from tcmqa.formats.choice.polarity import may_ask_several, polarity_of
from tcmqa.formats.choice.precedence import UNREADABLE, ChoiceReading, weigh
from tcmqa.formats.choice.references import find_references
from tcmqa.formats.choice.reply import ParsedReply
from tcmqa.formats.choice.run_ons import own_part
from tcmqa.formats.reply_parts import without_thinking

__all__ = ["UNREADABLE", "ChoiceReading", "read_choice", "scan"]


def scan(reply: str, options: int = 5) -> str:
    """Every capital A to E in the text, as the TCMQA paper reads a reply. `Answer: C` is AC."""
    return "".join(letter for letter in LETTERS[: max(options, 5)] if letter in reply)


def read_choice(
    reply: str, options: Sequence[str] | Mapping[str, str] = (), question: str | None = None, *, several: bool = False
) -> ChoiceReading:
    """What a person would say the reply chose, and the rule that decided.

    `options` are in the order shown to the model, or by letter. Without `question`, a reply that depends on it is
    unreadable. With `several`, the item has several answers, so a reply is searched for further parts of its own.
    """
    if isinstance(options, Mapping):
        options = [options[letter] for letter in sorted(options)]
    letters = LETTERS[: len(options) or 5]
    text = own_part(plain_text(without_thinking(reply)), options, question)
    outline, references = find_references(text, options, letters)
    several = several or may_ask_several(question)
    reading = weigh(ParsedReply(outline, references, letters, any(options), question, polarity_of(question), several))
    return reading if set(reading.letters) <= set(letters) else UNREADABLE
