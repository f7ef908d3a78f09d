"""The report's figures. Each draws published numbers and computes none."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.release.results import ResultRow
from tcmqa.web.report.board import Board, label_of, value_of
from tcmqa.web.report.canvas import INK, MUTED, PALETTE, family_legend, family_style, new_figure

_FEWEST_IN_A_BIN = 5


class Series(NamedTuple):
    name: str
    checkpoints: list[ResultRow]  # by step
    base: ResultRow | None


def _percent(number: ResultRow | None) -> float:
    return 100 * value_of(number, math.nan)


def _label(model: ResultRow) -> str:
    name = model["model"]
    if len(name) > 32:  # checkpoints differ only at the end
        name = f"{name[:23]}…{name[-8:]}" if model["series"] else f"{name[:31]}…"
    return name + ("" if model["rank"] else " (partial)")


def score_axis(board: Board) -> str:
    titles = {"accuracy": "Accuracy (%)", "macro_average": "Mean of tasks (%)", "f1": "F1 (%)"}
    return titles.get(board.measure, board.measure)


def model_rows(models: list[ResultRow], row_height: float) -> tuple[Any, Any]:
    figure = new_figure(1.25 + row_height * len(models))
    axes = figure.subplots()
    axes.set_yticks(range(len(models)), [_label(model) for model in models])
    axes.set_ylim(len(models) - 0.4, -0.6)
    axes.set_xlim(0, 100)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return figure, axes


def leaderboard(board: Board, slice_: str = "all") -> Any:
    scored = [(model, number) for model in board.models if (number := board.of(model, None, slice_))]
    scored.sort(key=lambda entry: (not entry[0]["rank"], -entry[1]["value"]))
    figure, axes = model_rows([model for model, _ in scored], 0.22)
    for row, (model, number) in enumerate(scored):
        style = family_style(model["family"])
        score, low, high = _percent(number), 100 * number["ci_low"], 100 * number["ci_high"]
        fill = style["color"] if model["rank"] else "white"
        axes.plot([low, high], [row, row], color=style["color"], linewidth=2, alpha=0.55)
        axes.plot(score, row, markerfacecolor=fill, clip_on=False, **style)
        axes.annotate(f"{score:.1f}", (high, row), (6, 0), textcoords="offset points", va="center", fontsize=8)
    chance, majority = board.corpus("chance", slice_), board.human("accuracy")
    lines = []
    for label, reference, dashes in (("Chance", chance, ":"), ("Practitioners (subset)", majority, "--")):
        if reference and board.protocol != "rotation":
            at = _percent(reference)
            lines.append(axes.axvline(at, color=MUTED, linestyle=dashes, linewidth=1.2, label=label, zorder=0))
    axes.set_xlabel(score_axis(board))
    family_legend(figure, (model["family"] for model, _ in scored), lines)
    return figure


def bars(board: Board, series: Mapping[str, tuple[str | None, str]]) -> Any:
    found = {label: [board.of(model, *number) for model in board.models] for label, number in series.items()}
    present = {label: numbers for label, numbers in found.items() if any(numbers)}
    figure, axes = model_rows(board.models, 0.1 + 0.085 * len(present))
    height = 0.8 / max(len(present), 1)
    for at, (label, numbers) in enumerate(present.items()):
        rows = [row - 0.4 + height * (at + 0.5) for row in range(len(numbers))]
        axes.barh(rows, list(map(_percent, numbers)), height, label=label, color=("#243b53", "#7aa5c9", "#e0a458")[at])
    axes.set_xlabel("Percent")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _by_family(models: list[ResultRow]) -> dict[str, list[ResultRow]]:
    families: dict[str, list[ResultRow]] = {}
    for model in sorted(models, key=lambda model: (model["family"], model["parameters"] or 0)):
        families.setdefault(model["family"], []).append(model)
    return families


def size(board: Board, models: list[ResultRow]) -> Any:
    figure = new_figure(4.2)
    axes = figure.subplots()
    for family, members in _by_family(models).items():
        sizes = [model["parameters"] for model in members]
        axes.plot(sizes, [_percent(board.of(model)) for model in members], **family_style(family))
    axes.set(xscale="log", xlabel="Parameters (billions, log scale)", ylabel=score_axis(board), ylim=(0, 100))
    low, high = axes.get_xlim()
    ticks = [tick for power in range(-4, 4) for step in (1, 2, 5) if low <= (tick := step * 10.0**power) <= high]
    ticks = ticks or sorted({model["parameters"] for model in models})
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.grid()
    family_legend(figure, _by_family(models))
    return figure


def by_step(board: Board, every_series: list[Series]) -> Any:
    figure = new_figure(4.2)
    axes = figure.subplots()
    bases: dict[str, list[str]] = {}
    for at, series in enumerate(every_series):
        style = {"color": PALETTE[at % len(PALETTE)], "marker": "osD^v"[(at + at // len(PALETTE)) % 5]}
        _draw_series(axes, board, series, style)
        if series.base:
            bases.setdefault(series.base["model"], []).append(style["color"])
    for model in board.models:
        if (colours := bases.get(model["model"])) and (number := board.of(model)):
            colour = colours[0] if len(colours) == 1 else MUTED
            axes.axhline(_percent(number), color=colour, linestyle="--", linewidth=1.2, label=f"Base: {_label(model)}")
            if number["ci_low"] is not None:
                axes.axhspan(100 * number["ci_low"], 100 * number["ci_high"], color=colour, alpha=0.1, linewidth=0)
    low, high = axes.get_ylim()
    axes.set(xlabel="Training step", ylabel=score_axis(board), ylim=(max(low, -1), min(high, 101)))
    axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _draw_series(axes: Any, board: Board, series: Series, style: dict[str, str]) -> None:
    whole = [model for model in series.checkpoints if model["rank"]]
    scores = [_percent(board.of(model)) for model in whole]
    axes.plot([model["step"] for model in whole], scores, label=series.name, markersize=4.5, **style)
    for model in series.checkpoints:
        number, step = board.of(model), model["step"]
        if number and number["ci_low"] is not None:
            axes.vlines(step, 100 * number["ci_low"], 100 * number["ci_high"], style["color"], linewidth=2, alpha=0.4)
        if not model["rank"]:
            axes.plot(step, _percent(number), markerfacecolor="white", markersize=4.5, **style)


def radar(board: Board, domains: list[str]) -> Any:
    figure = new_figure(5.6)
    axes = figure.add_subplot(projection="polar", theta_offset=math.pi / 2, theta_direction=-1)
    angles = [2 * math.pi * at / len(domains) for at in range(len(domains) + 1)]
    around = [*domains, domains[0]]
    for model in board.best_of_each_family()[:10]:
        values = [_percent(board.of(model, None, name)) for name in around]
        axes.plot(angles, values, label=_label(model), markersize=3.5, linewidth=1.2, **family_style(model["family"]))
    majority = [_percent(board.human("accuracy", name)) for name in around]
    axes.plot(angles, majority, "--", color=INK, linewidth=2, label="Practitioners")
    axes.set_xticks(angles[:-1], [label_of(name) for name in domains])
    axes.tick_params(axis="x", pad=20)
    axes.set_rlabel_position(180 / len(domains))
    axes.set(ylim=(0, 100), yticks=(25, 50, 75, 100))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def rater_counts(board: Board, slices: list[str]) -> Any:
    figure = new_figure(3.2)
    axes = figure.subplots()
    for shift, label, metric, colour in (
        (-0.2, "Observed", "observed_items", "#243b53"),
        (0.2, "Binomial", "expected_items", "#7aa5c9"),
    ):
        counts = [value_of(board.human(metric, name)) for name in slices]
        drawn = axes.bar([at + shift for at in range(len(slices))], counts, 0.4, label=label, color=colour)
        axes.bar_label(drawn, fmt="{:,.0f}", fontsize=8)
    axes.set(xticks=range(len(slices)), xlabel="Correct raters", ylabel="Items")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def by_level(board: Board, slices: list[str], axis: str) -> Any:
    figure = new_figure(4.2)
    axes = figure.subplots()
    levels = [int(label_of(name)) for name in slices]
    for model in board.best_of_each_family():
        values = [_percent(board.of(model, None, name)) for name in slices]
        axes.plot(levels, values, label=_label(model), **family_style(model["family"]))
    if any(majority := [board.human("accuracy", name) for name in slices]):
        axes.plot(levels, list(map(_percent, majority)), "--", color=INK, linewidth=2, label="Practitioners")
    axes.set(xticks=levels, xlabel=f"{axis} (each family’s best model)", ylabel="Accuracy (%)", ylim=(0, 102))
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def calibration(board: Board, models: list[ResultRow]) -> Any:
    families = _by_family(models)
    across = min(len(families), 3)
    down = math.ceil(len(families) / across)
    figure = new_figure(0.6 + 2.3 * down)
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, (family, members) in zip(panels, families.items(), strict=False):
        for at, model in enumerate(members):
            numbers = [board.of(model, "accuracy_logprob", name) for name in MARGIN_BINS]
            fewest = min(_FEWEST_IN_A_BIN, model["n"] / 20)
            values = [_percent(number) if number and number["n"] >= fewest else math.nan for number in numbers]
            is_told_by_size = model["parameters"] and not model["is_fine_tune"]
            label = f"{model['parameters']:.3g}B" if is_told_by_size else _label(model)
            alpha = 0.3 + 0.7 * (at + 1) / len(members)
            axes.plot(values, label=label, alpha=alpha, markersize=3.5, **family_style(family))
        axes.set_xticks(range(len(MARGIN_BINS)), [label_of(name).partition("-")[0] for name in MARGIN_BINS])
        axes.set(title=family, ylim=(0, 104), xlim=(-0.3, len(MARGIN_BINS) - 0.7))
        axes.legend(fontsize=7, loc="lower right", labelspacing=0.2)
        axes.grid(axis="y")
    for unused in panels[len(families) :]:
        unused.set_visible(False)
    figure.supxlabel("Margin (lower edge of the bin)", fontsize=9)
    figure.supylabel("First-token accuracy (%)", fontsize=9)
    return figure


def confidence(board: Board, models: list[ResultRow]) -> Any:
    figure = new_figure(3.8)
    axes = figure.subplots()
    for model in models:
        if wrong := board.of(model, "margin_wrong", "single"):
            accuracy = _percent(board.of(model, "accuracy_logprob", "single"))
            axes.plot(wrong["value"], accuracy, **family_style(model["family"]))
    right = 1.1 * axes.get_xlim()[1]
    axes.set(xlabel="Mean margin when wrong", ylabel="First-token accuracy (%)", ylim=(0, 100), xlim=(0, right))
    axes.grid()
    family_legend(figure, (model["family"] for model in models))
    return figure


def kappa(board: Board) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    models = board.ranked
    values = [[value_of(board.between(one, other, "cohen_kappa"), math.nan) for other in models] for one in models]
    side = min(3.4 + 0.13 * len(models), 8.5)
    figure = new_figure(side, max(side + 0.9, 7.2))
    axes = figure.subplots()
    reach = max([abs(value) for row in values for value in row if not math.isnan(value)] + [0.1])
    colours = LinearSegmentedColormap.from_list("kappa", [PALETTE[3], "#ffffff", PALETTE[0]])
    colours = colours.with_extremes(bad="#d5dae0")
    image = axes.imshow(values, cmap=colours, vmin=-reach, vmax=reach, interpolation="nearest")
    figure.colorbar(image, label="Cohen’s κ", shrink=0.7)
    labels = [_label(model) for model in models]
    axes.set_yticks(range(len(models)), labels, fontsize=7)
    axes.set_xticks(range(len(models)), labels, fontsize=7, rotation=90)
    return figure
