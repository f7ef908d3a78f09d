"""Estimate requests' tokens before they are asked, from the model's own counts where there are any."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tcmqa.core.config import ModelSpec
from tcmqa.inference.engines.interface import Decoding, Reply, Request
from tcmqa.inference.engines.metering import counts_of, demand_of
from tcmqa.inference.engines.server.fields import required_fields, token_limit, with_settings
from tcmqa.inference.spending.tally import Tally

# The rule, for a model that has counted nothing yet. docs/cost.md has its error.
_BYTES_PER_TOKEN = 3.3
_TEMPLATE_TOKENS = 10
_SHORT_LIMIT, _SHORT_ANSWER = 64, 4
_SHARE_OF_A_LONG_LIMIT = 1 / 8
RULE = (
    f"a token per {_BYTES_PER_TOKEN} bytes of prompt and {_TEMPLATE_TOKENS} more; "
    f"{_SHORT_ANSWER} per reply, or an eighth of a limit above {_SHORT_LIMIT}"
)


@dataclass(frozen=True)
class Estimate:
    input_tokens: int
    output_tokens: int
    most_output_tokens: int
    uses_rule: bool  # for some of them


def estimate(
    spec: ModelSpec, wanted: Sequence[Request], answered: Iterable[tuple[Request, Reply]], spent: Tally
) -> Estimate:
    """`answered` are the model's stored replies to what is due now. They are a better guide than all it has `spent`."""
    guide = _by_decoding(answered)
    by_decoding: dict[Decoding, list[Request]] = defaultdict(list)
    for request in wanted:
        by_decoding[request.decoding].append(request)
    input_tokens = output_tokens = 0.0
    most, uses_rule = 0, False
    for decoding, requests in by_decoding.items():
        limit = _limit(spec, decoding)
        scale = _scale(guide[decoding]) or _scale(spent)
        length = _mean_output(guide[decoding], decoding.max_new_tokens)
        if length is None:
            length = _mean_output(spent, limit)
        uses_rule |= scale is None or length is None
        size = sum(demand_of(request).size for request in requests)
        input_tokens += (scale or 1) * _input_by_rule(len(requests), size)
        output_tokens += len(requests) * (_output_by_rule(limit) if length is None else length)
        most += len(requests) * limit
    # Some providers let a hidden thought run past the limit.
    return Estimate(round(input_tokens), round(output_tokens), max(most, round(output_tokens)), uses_rule)


def _by_decoding(answered: Iterable[tuple[Request, Reply]]) -> dict[Decoding, Tally]:
    tallies: dict[Decoding, Tally] = defaultdict(Tally)
    for request, reply in answered:
        if reply.is_generated and (counts := counts_of(reply)):
            tallies[request.decoding].add(demand_of(request), counts)
    return tallies


def _limit(spec: ModelSpec, decoding: Decoding) -> int:
    """A server's `settings` may give another."""
    sent = token_limit(with_settings(required_fields(decoding), spec.settings))
    return sent if spec.named_engine == "openai" and isinstance(sent, int) else decoding.max_new_tokens


def _input_by_rule(requests: int, size: int) -> float:
    return size / _BYTES_PER_TOKEN + requests * _TEMPLATE_TOKENS


def _output_by_rule(limit: int) -> float:
    return min(limit, _SHORT_ANSWER) if limit <= _SHORT_LIMIT else limit * _SHARE_OF_A_LONG_LIMIT


def _scale(tally: Tally) -> float | None:
    """How many tokens the model has counted for each one that the rule gives."""
    groups = [alike for alike in tally.by_limit.values() if alike.counted]
    if not groups:
        return None
    by_rule = sum(_input_by_rule(alike.counted, alike.size) for alike in groups)
    return sum(alike.input_tokens for alike in groups) / by_rule


def _mean_output(tally: Tally, limit: int) -> float | None:
    alike = tally.by_limit[limit]
    return alike.output_tokens / alike.counted if alike.counted else None
