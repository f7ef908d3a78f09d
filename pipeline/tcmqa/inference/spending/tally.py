"""Add up requests' tokens, with a safe estimate for the requests that nobody counted."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tcmqa.core.config.model_spec import Price

# What a chat template may add to a prompt. No tokenizer makes more tokens of a text than it has bytes.
MOST_TEMPLATE_TOKENS = 64


class Demand(NamedTuple):
    """What is known of a request before it is sent."""

    size: int  # of its messages, in bytes
    limit: int  # on its new tokens


class Counts(NamedTuple):
    """As the server or the engine gave them. None is unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None


class Tokens(NamedTuple):
    input_tokens: float
    output_tokens: float

    def cost(self, price: Price) -> float:
        # Rounded, so that a float's last digit never decides whether a budget is spent.
        return round((self.input_tokens * price.input + self.output_tokens * price.output) / 1e6, 12)


def credible(input_tokens: int | None, output_tokens: int | None, has_text: bool) -> Counts:
    """Some gateways write 0 where they have not counted. evidence/tokens.sql has the same rule."""
    if not output_tokens and (has_text or input_tokens == 0):
        output_tokens = None
    return Counts(input_tokens or None, output_tokens)


def money(amount: float, currency: str | None = None) -> str:
    """With two decimals, and more where that would leave fewer than three digits."""
    decimals = max(2, 2 - math.floor(math.log10(amount))) if amount > 0 else 2
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2} {currency or ''}".strip()


@dataclass
class Alike:
    """Requests with the same token limit."""

    counted: int = 0
    size: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    most_input: int = 0
    most_output: int = 0
    uncounted: int = 0
    uncounted_size: int = 0
    uncounted_limit: int = 0

    def at_most(self, requests: int, size: int, limit: int) -> Tokens:
        """For so many more like them, whose sizes and limits add up to these."""
        if not self.counted:
            return Tokens(size + requests * MOST_TEMPLATE_TOKENS, limit)
        by_size = size * self.input_tokens / max(self.size, 1)
        return Tokens(max(requests * self.most_input, by_size), requests * self.most_output)


class Tally:
    def __init__(self) -> None:
        self.by_limit: defaultdict[int | None, Alike] = defaultdict(Alike)
        self.requests = self.uncounted = 0
        self.input_tokens = self.output_tokens = 0  # all that was counted

    def add(self, demand: Demand, counts: Counts, *, has_limit: bool = True) -> None:
        """Without `has_limit`, the demand's limit is only a bound on the reply, and says nothing of its kind."""
        alike = self.by_limit[demand.limit if has_limit else None]
        self.requests += 1
        self.input_tokens += counts.input_tokens or 0
        self.output_tokens += counts.output_tokens or 0
        if counts.input_tokens is None or counts.output_tokens is None:
            self.uncounted += 1
            alike.uncounted += 1
            alike.uncounted_size += demand.size
            alike.uncounted_limit += demand.limit
            return
        alike.counted += 1
        alike.size += demand.size
        alike.input_tokens += counts.input_tokens
        alike.output_tokens += counts.output_tokens
        alike.most_input = max(alike.most_input, counts.input_tokens)
        alike.most_output = max(alike.most_output, counts.output_tokens)

    def at_most(self, demand: Demand) -> Tokens:
        return self.by_limit[demand.limit].at_most(1, *demand)

    def charged(self) -> Tokens:
        """What counts against a budget."""
        input_tokens = output_tokens = 0.0
        for alike in self.by_limit.values():
            estimated = alike.at_most(alike.uncounted, alike.uncounted_size, alike.uncounted_limit)
            input_tokens += alike.input_tokens + estimated.input_tokens
            output_tokens += alike.output_tokens + estimated.output_tokens
        return Tokens(input_tokens, output_tokens)
