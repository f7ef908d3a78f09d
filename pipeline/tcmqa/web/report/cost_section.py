"""The report's section on tokens and cost. It is the same on every page, since a request may serve several."""

from tcmqa.core.language import _
from tcmqa.inference.spending.tally import money
from tcmqa.release.costs import ModelCosts, costs_of, missing_counts
from tcmqa.release.results import ResultRow, Results
from tcmqa.web.report.board import Board, label_of
from tcmqa.web.report.tables import Amount, Cell, Section, Table

_HOW = _(
    "Tokens as the server or the engine counted them, over all tasks and protocols. A request that serves several is "
    "counted once, and output includes thinking. Over all runs, a model also spends on retries, trial requests, "
    "extraction and replies that are no longer used. Money is tokens at the configured price, with no discounts."
)
_TOKENS = [_("Input tokens"), _("Output tokens")]


def cost(board: Board, results: Results) -> Section:
    models = costs_of(results)
    by_protocol = [
        [costs.model, label_of(name), *_of_replies(costs, name)]
        for costs in models
        for name in costs.numbers
        if name != "all"
    ]
    columns = [*_TOKENS, _("Cost"), _("Currency"), _("Replies not counted")]
    tables = [
        Table(
            "cost",
            [_("Model"), *columns, _("Price per million, in / out")],
            [[costs.model, *_of_replies(costs, "all"), costs.written_price] for costs in models],
            _("The published replies"),
        ),
        Table(
            "cost-by-protocol",
            [_("Model"), _("Protocol"), *columns],
            by_protocol,
            _("Each protocol alone"),
            is_folded=True,
        ),
        Table(
            "spending",
            [_("Model"), _("Requests"), *_TOKENS, _("Spent"), _("Currency"), _("Budget"), _("Requests not counted")],
            [_over_all_runs(costs) for costs in models],
            _("Over all runs"),
        ),
    ]
    return Section("cost", _("Tokens and cost"), _HOW, tables, notes=missing_counts(results))


def _of_replies(costs: ModelCosts, slice_: str) -> list[Cell]:
    numbers = costs.numbers[slice_]
    sums = [numbers.get(metric) for metric in ("input_tokens", "output_tokens", "cost")]
    return [*sums, costs.currency, _unless_zero(numbers.get("uncounted_replies"))]


def _over_all_runs(costs: ModelCosts) -> list[Cell]:
    numbers = costs.numbers["all"]
    sums = [numbers.get(metric) for metric in ("spent_requests", "spent_input_tokens", "spent_output_tokens", "spent")]
    budget = None if costs.budget is None else Amount(costs.budget, money(costs.budget))
    return [costs.model, *sums, costs.currency, budget, _unless_zero(numbers.get("uncounted_requests"))]


def _unless_zero(number: ResultRow | None) -> Cell:
    return number if number and number["value"] else None
