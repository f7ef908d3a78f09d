"""Put stretches of a document to the model, in overlapping chunks."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jsonschema

from tcmqa.core.config.settings import Extract
from tcmqa.core.text.normal_forms import fold
from tcmqa.core.text.thoughts import part_thought
from tcmqa.extraction import patterns
from tcmqa.inference.engines.interface import Decoding, Reply, Request
from tcmqa.readers.pages import Line
from tcmqa_schemas import load_schema

Ask = Callable[[Sequence[Request]], list[Reply]]

PROMPT = """\
Copy every multiple-choice question in the exam text below into JSON.
- Copy the words exactly. Do not translate, reword or complete them.
- "question" is without its number, and each of "options" is without its letter.
- "case" is a shared case that the question depends on. Repeat shared options for each of their questions.
- "answer" is the letters printed in this text. If none are printed, write null. Never answer a question yourself.

"""
_OVERLAP = 0.35  # of a chunk; an item shorter than this is whole in at least one chunk
_FEWEST_LINES = 4
_NO_REPLY = {"refused": "the provider's filter refused it", "too_long": "it does not fit the model's context"}


def proposals(lines: list[Line], stretches: list[range], ask: Ask, settings: Extract) -> Iterator[tuple[range, Any]]:
    """Each chunk with the items that the model saw in it, or with why it gave none (a string)."""
    schema = load_schema("extraction")
    bare = {name: part for name, part in schema.items() if name not in ("$schema", "description")}
    decoding = Decoding(max_new_tokens=settings.max_new_tokens, schema=json.dumps(bare))
    waiting = [chunk for stretch in stretches for chunk in chunks(lines, stretch, settings.chunk_characters)]
    asked = set(waiting)
    while waiting:
        requests = [Request(PROMPT + "\n".join(lines[at].text for at in chunk), decoding) for chunk in waiting]
        again = []
        for chunk, reply in zip(waiting, ask(requests), strict=True):
            items, is_whole = _parse(reply, schema["properties"]["items"]["items"])
            if items:
                yield chunk, items
            if is_whole:
                continue
            # Stop at the size of one item: halving further would only cut it.
            size = sum(len(lines[at].text) for at in chunk)
            pieces = [piece for piece in chunks(lines, chunk, size * 0.62, 0.6) if piece != chunk]
            if pieces and len(chunk) > _FEWEST_LINES and size > 60:
                again += [piece for piece in pieces if piece not in asked]
                asked.update(pieces)
            else:
                yield chunk, _NO_REPLY.get(reply.finish, "the model's reply was cut off or was not the JSON asked for")
        waiting = again


def chunks(lines: list[Line], stretch: range, size: float, overlap: float = _OVERLAP) -> Iterator[range]:
    start = stretch.start
    while True:
        end, used = start, 0
        while end < stretch.stop and (used < size or end - start < 2):
            used += len(lines[end].text)
            end += 1
        yield range(start, end)
        if end == stretch.stop:
            return
        resume, shared = end, 0
        while resume > start + 1 and shared < overlap * size:
            resume -= 1
            shared += len(lines[resume].text)
        # Starting at a question's number also keeps whole an item that is longer than the overlap.
        numbered = (at for at in range(resume, start, -1) if patterns.NUMBER.match(fold(lines[at].text[:12])))
        start = next(numbered, resume)


def _parse(reply: Reply, item_schema: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
    """The complete items, even of a reply that was cut off, and whether the reply was whole."""
    validator = jsonschema.Draft202012Validator(
        {**item_schema, "required": ["question", "options"], "additionalProperties": True}
    )
    decoder, text = json.JSONDecoder(strict=False), part_thought(reply.text).answer
    items: list[dict[str, Any]] = []
    position = text.find("[") + 1
    while position:
        position += len(text[position:]) - len(text[position:].lstrip(", \n\r\t"))
        if text.startswith("]", position):
            return items, reply.finish == "stop"
        try:
            item, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            break
        if validator.is_valid(item):
            items.append(item)
    return items, False
