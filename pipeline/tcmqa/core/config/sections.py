"""What every section of the config has in common."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")

Positive = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Location = tuple[str | int, ...]


class Mistake(NamedTuple):
    """Settings that are each well formed, but do not fit together."""

    message: str
    # What it was judged by. If one of them is itself mistyped, that is the mistake to report.
    rests_on: tuple[Location, ...] = ()
    place: Location = ()

    def within(self, *section: str) -> "Mistake":
        return Mistake(self.message, tuple((*section, *key) for key in self.rests_on), (*section, *self.place))


def mistake(message: str, *rests_on: str) -> Mistake:
    return Mistake(message, tuple((key,) for key in rests_on))


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, protected_namespaces=())

    def mistakes(self) -> Iterator[Mistake]:
        """Apart from pydantic's validators, which stop at a section's first fault."""
        yield from ()


def closest(name: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower(), list(known), n=1)), None)
