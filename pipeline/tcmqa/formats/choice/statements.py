"""Collect the places where a reply states its answer."""

from tcmqa.formats.choice.extent import stated_letters
from tcmqa.formats.choice.kinds import LABELS, Statement
from tcmqa.formats.choice.labels import kind_by_label, refusals
from tcmqa.formats.choice.places import kind_by_place
from tcmqa.formats.choice.reply import ParsedReply
from tcmqa.formats.choice.verbs import kind_by_verb
from tcmqa.formats.choice.voice import is_own, is_tentative


def find_statements(reply: ParsedReply) -> list[Statement]:
    """In the order in which they are made."""
    found = refusals(reply)
    for at, reference in enumerate(reply.references):
        kind = kind_by_label(reply, reference) or kind_by_verb(reply, reference) or kind_by_place(reply, reference)
        if kind is None or not is_own(reference):
            continue
        letters = stated_letters(reply, at, is_labelled=kind in LABELS)
        if letters is not None:
            found.append(Statement(reference.at, letters, kind, is_tentative(reference), not reference.has_letter))
    return sorted(found, key=lambda statement: statement.at)
