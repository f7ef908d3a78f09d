"""The figures that draw published numbers against a second axis."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from tcmqa.core.language import _
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.release.results import ResultRow
from tcmqa.web.charts.axes import level_axis, linear_axis, logarithmic_axis, percent_axis
from tcmqa.web.charts.canvas import Point
from tcmqa.web.charts.line_charts import Line, LineChart, Panels, Whisker
from tcmqa.web.charts.radar import Radar, Ring
from tcmqa.web.charts.row_charts import Rule
from tcmqa.web.charts.styles import MUTED, Style, family_style, nth_style
from tcmqa.web.report.board import Board, domain_name, label_of
from tcmqa.web.report.figures import MAJORITY_STYLE, REFERENCE_STYLE, family_keys, name_of, percent, score_axis

_FEWEST_IN_A_BIN = 5
_MOST_RINGS = 10


class Series(NamedTuple):
    name: str
    checkpoints: list[ResultRow]  # by step
    base: ResultRow | None


def _points(placed: Iterable[tuple[float, ResultRow | None]]) -> list[Point]:
    return [(x, 100 * number["value"]) for x, number in placed if number]


def _by_family(models: list[ResultRow]) -> dict[str, list[ResultRow]]:
    families: dict[str, list[ResultRow]] = {}
    for model in sorted(models, key=lambda model: (model["family"], model["parameters"] or 0)):
        families.setdefault(model["family"], []).append(model)
    return families


def size(board: Board, models: list[ResultRow]) -> LineChart:
    lines = [
        Line(family, _points((model["parameters"], board.of(model)) for model in members), family_style(family))
        for family, members in _by_family(models).items()
    ]
    sizes = logarithmic_axis(_("Parameters (billions, log scale)"), [model["parameters"] for model in models])
    return LineChart(lines, sizes, percent_axis(score_axis(board)), family_keys(models))


def by_step(board: Board, every_series: list[Series]) -> LineChart:
    lines, keys, bases = [], [], {}
    for at, series in enumerate(every_series):
        style = nth_style(at)
        keys.append((series.name, style))
        for is_whole in (True, False):
            placed = [(m["step"], board.of(m)) for m in series.checkpoints if bool(m["rank"]) == is_whole]
            whiskers = [
                Whisker(step, 100 * number["ci_low"], 100 * number["ci_high"])
                for step, number in placed
                if number and number["ci_low"] is not None
            ]
            lines.append(Line(series.name, _points(placed), style._replace(is_hollow=not is_whole), whiskers, is_whole))
        if series.base and (start := board.of(series.base)):
            colour = MUTED if series.base["model"] in bases else style.colour
            label = _("Base: {model}", model=name_of(series.base))
            bases[series.base["model"]] = Rule(label, 100 * start["value"], Style(colour, is_dashed=True))
    steps = [x for line in lines for x, _score in line.points]
    heights = [y for line in lines for _step, y in line.points] + [rule.value for rule in bases.values()]
    heights += [end for line in lines for whisker in line.whiskers for end in whisker[1:]]
    x = linear_axis(_("Training step"), [0, *steps], least_step=1)
    return LineChart(lines, x, linear_axis(score_axis(board), heights), keys, list(bases.values()))


def radar(board: Board, domains: list[str]) -> Radar:
    rings = [
        Ring(name_of(model), [percent(board.of(model, None, name)) for name in domains], family_style(model["family"]))
        for model in board.best_of_each_family()[:_MOST_RINGS]
    ]
    majority = [percent(board.human(None, name)) for name in domains]
    rings.append(Ring(board.human_name, majority, MAJORITY_STYLE))
    return Radar([domain_name(label_of(name)) for name in domains], rings)


def by_level(board: Board, models: list[ResultRow], slices: list[str], axis: str) -> LineChart:
    levels = {float(label_of(name)): name for name in slices}
    lines = [
        Line(name_of(m), _points((x, board.of(m, None, name)) for x, name in levels.items()), family_style(m["family"]))
        for m in models
    ]
    majority = _points((x, board.human(None, name)) for x, name in levels.items())
    lines.append(Line(board.human_name, majority, MAJORITY_STYLE))
    x_axis = level_axis(axis, {x: label_of(name) for x, name in levels.items()})
    return LineChart(lines, x_axis, percent_axis(score_axis(board)), naming="ends")


def calibration(board: Board, models: list[ResultRow]) -> Panels:
    edges = {float(at): label_of(name).partition("-")[0] for at, name in enumerate(MARGIN_BINS)}
    x, y = level_axis(_("Margin (lower edge of the bin)"), edges), percent_axis(_("First-token accuracy (%)"))
    panels = {}
    for family, members in _by_family(models).items():
        sizes = [model["parameters"] for model in members]
        lines = []
        for at, model in enumerate(members):
            numbers = enumerate(board.of(model, "accuracy_logprob", name) for name in MARGIN_BINS)
            fewest = min(_FEWEST_IN_A_BIN, model["n"] / 20)
            points = _points((place, number) for place, number in numbers if number and number["n"] >= fewest)
            is_told_by_size = (
                model["parameters"] and sizes.count(model["parameters"]) == 1 and not model["is_fine_tune"]
            )
            lines.append(
                Line(f"{model['parameters']:.3g}B" if is_told_by_size else name_of(model), points, nth_style(at))
            )
        panels[family] = LineChart(lines, x, y, [(line.name, line.style) for line in lines])
    return Panels(panels)


def overconfidence(board: Board, models: list[ResultRow]) -> LineChart:
    lines = []
    for model in models:
        if wrong := board.of(model, "margin_wrong", "single"):
            point = _points([(wrong["value"], board.of(model, "accuracy_logprob", "single"))])
            lines.append(Line(name_of(model), point, family_style(model["family"])))
    points = [point for line in lines for point in line.points]
    margins, accuracies = [x for x, _y in points], [y for _x, y in points]
    x = linear_axis(_("Mean margin when wrong"), [0, *margins])
    chart = LineChart(lines, x, linear_axis(_("First-token accuracy (%)"), accuracies, 5), naming="points")
    if len(points) > 2:
        chart.upright = [Rule(_("Median margin"), median(margins), Style(MUTED, is_dashed=True))]
        chart.across = [Rule(_("Median accuracy"), median(accuracies), REFERENCE_STYLE)]
    return chart
