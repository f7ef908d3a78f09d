"""Which solved examples stand before an item."""

from functools import cached_property
from itertools import islice

from rapidfuzz.fuzz import ratio

from tcmqa.core.storage.files import digest
from tcmqa.core.text.normal_forms import comparable
from tcmqa.errors import ModelError
from tcmqa_schemas.corpus import Example

# An example that asks so nearly the same, with whatever options, could give the item's answer away.
_TOO_ALIKE = 85  # percent
Kind = tuple[str, str, str | None]  # format, task and subject


class Shots:
    """Items of one kind get the same examples, so that an engine computes them once and new items change no prompt."""

    def __init__(self, pool: list[Example], count: int, seed: int) -> None:
        self._pool, self._count = sorted(pool, key=lambda example: digest(seed, example.example_id)), count
        self._questions = {example.example_id: comparable(example.question) for example in pool}
        self._preferred: dict[Kind, list[Example]] = {}

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a prompt can take from the pool; not of where that is printed."""
        shown = [(e.task, e.subject, e.format, e.question, e.options, e.answer, e.explanation) for e in self._pool]
        return digest(shown)

    def before(self, question: str, kind: Kind) -> list[Example]:
        if not self._count:
            return []
        asked = comparable(question)
        unlike = (e for e in self._in_order(kind) if ratio(asked, self._questions[e.example_id]) < _TOO_ALIKE)
        drawn = list(islice(unlike, self._count))
        if len(drawn) < self._count:
            raise ModelError(self._shortage(question, len(drawn)))
        return drawn[::-1]  # the most fitting one last, next to the item

    def _in_order(self, kind: Kind) -> list[Example]:
        def unlikeness(example: Example) -> list[bool]:
            own = (example.format, example.task, example.subject)
            return [ours != theirs for ours, theirs in zip(own, kind, strict=True)]

        if kind not in self._preferred:
            self._preferred[kind] = sorted(self._pool, key=unlikeness)
        return self._preferred[kind]

    def _shortage(self, question: str, usable: int) -> str:
        wanted = f'shots = {self._count}, but the sources with role = "examples" give only {usable}'
        if len(self._pool) < self._count:
            return f"{wanted}. Copies of items do not count; `tcmqa inspect FILE` shows what was left out"
        return f"{wanted} that do not ask nearly the same as “{question[:40]}”. Add examples"
