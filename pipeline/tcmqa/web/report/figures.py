"""The figures with a row for each model. Each draws published numbers, and compares them only on the same items."""

from collections.abc import Mapping
from dataclasses import replace

from tcmqa.core.language import _
from tcmqa.release.results import ResultRow
from tcmqa.web.charts.axes import linear_axis, percent_axis
from tcmqa.web.charts.canvas import Key
from tcmqa.web.charts.heatmap import Heatmap
from tcmqa.web.charts.row_charts import BarChart, Dot, DotChart, Rule, StackedBarChart
from tcmqa.web.charts.styles import INK, MUTED, Style, family_style, nth_style
from tcmqa.web.report.board import Board, label_of, value_of

MAJORITY_STYLE, REFERENCE_STYLE = Style(INK, is_dashed=True), Style("#98a2ad", is_dashed=True)


def percent(number: ResultRow | None) -> float | None:
    return 100 * number["value"] if number else None


def name_of(model: ResultRow) -> str:
    return model["model"] if model["rank"] else _("{model} (partial)", model=model["model"])


def score_axis(board: Board) -> str:
    titles = {"accuracy": _("Accuracy (%)"), "macro_average": _("Mean of tasks (%)"), "f1": "F1 (%)"}
    return titles.get(board.measure, board.measure)


def family_keys(models: list[ResultRow]) -> list[Key]:
    return [(family, family_style(family)) for family in sorted({model["family"] for model in models})]


def _dot(number: ResultRow, style: Style, scale: float = 100, written: str = "") -> Dot:
    low, high = (None if number[end] is None else scale * number[end] for end in ("ci_low", "ci_high"))
    return Dot(scale * number["value"], low, high, style, written.format(scale * number["value"]))


def _best_first(board: Board, metric: str | None, slice_: str) -> list[tuple[ResultRow, ResultRow]]:
    """A partial model answered other items, so it is drawn only in the leaderboard, below the ranked ones."""
    models = board.models if slice_ == "all" else board.ranked
    scored = [(model, number) for model in models if (number := board.of(model, metric, slice_))]
    return sorted(scored, key=lambda entry: (not entry[0]["rank"], -entry[1]["value"]))


def scores(board: Board, slice_: str = "all") -> DotChart:
    scored = _best_first(board, None, slice_)
    models = [model for model, _number in scored]
    dots: list[list[Dot | None]] = [
        [_dot(number, family_style(model["family"])._replace(is_hollow=not model["rank"]), written="{:.1f}")]
        for model, number in scored
    ]
    rules = []
    if (chance := board.corpus("chance", slice_)) and board.protocol != "rotation":
        rules.append(Rule(_("Chance"), 100 * chance["value"], REFERENCE_STYLE))
    if majority := board.human(None, slice_):
        rules.append(Rule(board.human_name, 100 * majority["value"], MAJORITY_STYLE))
    return DotChart(list(map(name_of, models)), dots, percent_axis(score_axis(board)), family_keys(models), rules)


def confidence_gap(board: Board) -> DotChart:
    scored = _best_first(board, "margin_gap", "single")
    models = [model for model, _number in scored]
    dots = [_dot(number, family_style(model["family"]), 1, "{:z.2f}") for model, number in scored]
    ends = [end for dot in dots for end in (dot.low, dot.value, dot.high) if end is not None]
    axis = linear_axis(_("Margin when right minus when wrong"), [0, *ends])
    rules = [Rule(_("No gap"), 0, Style(MUTED, is_dashed=True))]
    return DotChart(list(map(name_of, models)), [[dot] for dot in dots], axis, family_keys(models), rules)


def scores_by_protocol(board: Board, others: list[str]) -> DotChart:
    # Sorted, so that each looks the same on every page.
    styles = {protocol: nth_style(at) for at, protocol in enumerate(sorted([board.protocol, *others]))}

    def dot(model: ResultRow, protocol: str) -> Dot | None:
        under = replace(board, protocol=protocol)
        number = under.of(model)
        return _dot(number, styles[protocol]) if number and under.of(model, "rank") else None

    dots = [[dot(model, protocol) for protocol in styles] for model in board.ranked]
    return DotChart(list(map(name_of, board.ranked)), dots, percent_axis(score_axis(board)), list(styles.items()))


def bars(board: Board, series: Mapping[str, tuple[str | None, str]]) -> BarChart:
    found = {label: [percent(board.of(model, *number)) for model in board.models] for label, number in series.items()}
    present = {label: values for label, values in found.items() if any(value is not None for value in values)}
    return BarChart(list(map(name_of, board.models)), present, percent_axis(_("Percent")))


def outcomes(board: Board, metrics: dict[str, str]) -> StackedBarChart:
    models = [model for model, _number in _best_first(board, None, "subset")]

    def share(model: ResultRow, metric: str) -> float:
        count = board.of(model, metric, "subset")
        return 100 * count["value"] / count["n"] if count else 0

    series = {label: [share(model, metric) for model in models] for label, metric in metrics.items()}
    return StackedBarChart(list(map(name_of, models)), series, percent_axis(_("Share of the subset (%)")))


def rater_counts(board: Board, slices: list[str]) -> BarChart:
    metrics = {_("Observed"): "observed_items", _("Binomial"): "expected_items"}
    counts = {label: [value_of(board.human(metric, name)) for name in slices] for label, metric in metrics.items()}
    axis = linear_axis(_("Items"), [0, *(count for listed in counts.values() for count in listed)], least_step=1)
    names: list[str] = [_("{count} correct", count=label_of(name)) for name in slices]
    return BarChart(names, {label: list(listed) for label, listed in counts.items()}, axis, "{:,.0f}")


def kappa(board: Board) -> Heatmap:
    numbers = [[board.between(one, other, "cohen_kappa") for other in board.ranked] for one in board.ranked]
    values = [[number["value"] if number else None for number in row] for row in numbers]
    return Heatmap(_("Cohen’s κ"), list(map(name_of, board.ranked)), values)
