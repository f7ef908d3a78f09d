"""A row as named texts, which is how it is shown and how places in it are named."""

from collections.abc import Iterator
from typing import Any

from tcmqa.core.text.columns import cell_text


def fields_of(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Nested values are named by their path, such as `options.A` or `questions.2.answer`, counting from 1."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields_of(f"{name}.{key}", inner)
    elif isinstance(value, list | tuple):
        for position, inner in enumerate(value, 1):
            yield from fields_of(f"{name}.{position}", inner)
    elif text := cell_text(value):
        yield name, text
