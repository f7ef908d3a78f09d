"""A release's tokens and cost: for showing, for checking against the files, and for comparing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from tcmqa.core.language import _, joined
from tcmqa.core.project import Folders
from tcmqa.errors import StorageError
from tcmqa.evaluation.metrics.spending_tables import spending_rows
from tcmqa.inference.accounts import Account
from tcmqa.release.results import ResultRow, Results

BASES = ("tokens", "spending")  # of these numbers
_NUMBERS = f"""
    SELECT p.*, unit FROM published p JOIN numbers n USING (metric_id) JOIN metric_definitions d ON d.metric = p.metric
    WHERE n.basis IN {BASES} ORDER BY p.model, p.slice
"""


@dataclass
class ModelCosts:
    model: str
    price: ResultRow | None  # a row of `prices`
    numbers: dict[str, dict[str, ResultRow]]  # by slice and metric

    @property
    def currency(self) -> str | None:
        return self.price["currency"] if self.price else None

    @property
    def budget(self) -> float | None:
        return self.price["budget"] if self.price else None

    @property
    def written_price(self) -> str | None:
        return f"{self.price['input']:g} / {self.price['output']:g}" if self.price else None

    def value(self, metric: str) -> float | None:
        number = self.numbers["all"].get(metric)
        return number["value"] if number else None


def costs_of(results: Results) -> list[ModelCosts]:
    prices = {row["model"]: row for row in _rows_if_there(results, "prices")}
    found: dict[str, ModelCosts] = {}
    for number in results.rows(_NUMBERS):
        model = number["model"]
        costs = found.setdefault(model, ModelCosts(model, prices.get(model), {}))
        costs.numbers.setdefault(number["slice"], {})[number["metric"]] = number
    return list(found.values())


def missing_counts(results: Results) -> list[str]:
    """What a reader of the sums must be told."""
    models = costs_of(results)
    never_counted: Counter[str] = Counter()
    for row in _rows_if_there(results, "spending"):
        if all(row["model"] != costs.model for costs in models):
            never_counted[row["model"]] += row["requests"]
    notes = [
        _("{model}: none of its {count:,} requests has a count of tokens", model=model, count=count)
        for model, count in never_counted.items()
    ]
    return [*filter(None, map(_left_out_of_sums, models)), *notes]


def _left_out_of_sums(costs: ModelCosts) -> str | None:
    replies, requests = costs.value("uncounted_replies") or 0, costs.value("uncounted_requests") or 0
    lacking = []
    if replies:
        lacking.append(
            _("{some:,.0f} of its {all:,} replies", some=replies, all=costs.numbers["all"]["uncounted_replies"]["n"])
        )
    if requests > replies:
        lacking.append(
            _(
                "{some:,.0f} of the {all:,.0f} requests of all its runs",
                some=requests,
                all=costs.value("spent_requests"),
            )
        )
    if not lacking:
        return None
    both = joined(_(" and "), lacking)
    return _("{model}: {lacking} have no count of tokens, so its sums leave them out", model=costs.model, lacking=both)


def cost_changes(before: Results, after: Results) -> Iterator[tuple[str, str]]:
    """Each model whose tokens or cost moved for a cause of their own, with that cause."""
    old, new = ({costs.model: costs for costs in costs_of(results)} for results in (before, after))
    for model in sorted(old | new):
        was, now = (side.get(model) or ModelCosts(model, None, {"all": {}}) for side in (old, new))
        if was.written_price != now.written_price:
            yield model, f"price: {was.written_price or 'none'} → {now.written_price or 'none'}"
        if was.value("spent_requests") != now.value("spent_requests"):
            counts = (f"{costs.value('spent_requests') or 0:,.0f}" for costs in (was, now))
            yield model, f"requests over all runs: {' → '.join(counts)}"


def spending_differences(results: Results) -> Iterator[str]:
    """Where `spending` is not what its files hold. A named release does not depend on those any more."""
    if results.is_named:
        return
    for row in _rows_if_there(results, "spending"):
        record = row["record"]
        account = Account(shards=[record]) if row["bytes"] is None else Account({record: row["bytes"]})
        try:
            if [asdict(again) for again in spending_rows(Folders(results.root), row["model"], account)] != [row]:
                yield f"replies/{record} does not hold the spending that is published for {row['model']}"
        except (OSError, StorageError):
            yield f"replies/{record}, which holds spending of {row['model']}, is missing or damaged"


def _rows_if_there(results: Results, table: str) -> list[ResultRow]:
    return results.rows(f"FROM {table} ORDER BY ALL") if results.settings.get("number_plan", 1) >= 2 else []
