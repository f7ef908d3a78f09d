"""The report's sections on practitioners and on the corpus."""

from functools import partial

from tcmqa.core.language import _, joined
from tcmqa.release.results import ResultRow
from tcmqa.release.review.names import DEFECT_NAMES
from tcmqa.study.domains import DOMAINS, RATINGS
from tcmqa.web.report import curves, figures, text_baseline
from tcmqa.web.report.board import Board, domain_name, label_of
from tcmqa.web.report.model_sections import by_slice, columns_of
from tcmqa.web.report.tables import (
    Amount,
    Cell,
    Figure,
    Section,
    Table,
    interval,
    per_model,
    written,
)

_NO_STUDY = _(
    "No item has all its practitioners’ answers yet. Run `tcmqa study create`, or put response files in responses/."
)
FUNNEL_STEPS = {
    "documents": _("documents"),
    "pages": _("pages"),
    "records": _("records"),
    "rejected": _("rejected"),
    "valid": _("valid"),
    "merged": _("merged"),
    "distinct": _("distinct"),
    "derived": _("derived"),
    "held": _("held"),
    "conflict": _("conflict"),
    "flagged": _("flagged"),
    "excluded": _("excluded"),
    "beyond the limit": _("beyond the limit"),
    "scored": _("scored"),
}


def _section(board: Board, name: str, title: str, how: str, tables: list[Table], drawn: list[Figure]) -> Section:
    return Section(name, title, how, tables, drawn, _NO_STUDY if board.is_choice else None)


def _with_majority(board: Board, table_name: str, slices: list[str], caption: str = "") -> Table:
    columns = by_slice(board, slices)
    headings = [domain_name(label) if table_name == "by_domain" else label for label in columns]
    rows: list[list[Cell]] = [[model["model"], *(cell(model) for cell in columns.values())] for model in board.ranked]
    rows.append([board.human_name, *(board.human(None, name) for name in slices)])
    rows.append([_("Items"), *(board.corpus("items", name) for name in slices)])
    return Table(table_name, [_("Model"), *headings], rows, caption)


def against_practitioners(board: Board) -> Section:
    tables = []
    for slice_, caption in (("subset", _("On the subset")), ("hard_subset", _("On its hard items"))):
        names = {board.measure_name: board.measure, board.versus_human: "difference", _("Holm p"): "holm_p"}
        rows: list[list[Cell]] = [
            [m["model"], *(board.of(m, metric, slice_) for metric in names.values())] for m in board.ranked
        ]
        rows.append([board.human_name, board.human(None, slice_), None, None])
        tables.append(Table(f"against_practitioners_{slice_}", [_("Model"), *names], rows, caption))
    domains = [name for domain in DOMAINS if (name := f"domain={domain}") in board.slice_names]
    tables.append(_with_majority(board, "by_domain", domains, _("By domain")))
    if not board.is_choice:
        return text_baseline.against_the_mean(board, tables)
    caption = _("Subset accuracy, with the majority as a line")
    drawn = [Figure("against_practitioners", caption, partial(figures.scores, board, "subset"))]
    if len(domains) > 2:
        caption = _("Accuracy per domain for each family’s best model")
        drawn.append(Figure("radar", caption, partial(curves.radar, board, domains)))
    how = _("The subset is the items that all their raters answered. The majority is right when most of them are.")
    section = _section(board, "practitioners", _("Against practitioners"), how, tables, drawn if board.ranked else [])
    section.finding = _against_the_majority(board)
    return section


def _against_the_majority(board: Board) -> str | None:
    majority = board.human("accuracy")
    scores = [score for model in board.ranked if (score := board.of(model, None, "subset"))]
    if not majority or not scores:
        return None
    best = max(scores, key=lambda score: score["value"])
    compared = _(
        "On the {items:,} items that practitioners answered, their majority scores {majority}%, "
        "and the best model there, {model}, {best}%.",
        items=majority["n"],
        majority=written(majority),
        model=best["model"],
        best=written(best),
    )
    ahead, behind = board.told_apart_from_practitioners()
    tested = _(
        "Models significantly ahead of the majority: {ahead}; behind it: {behind}.",
        ahead=ahead,
        behind=behind,
    )
    return joined(" ", [compared, tested])


def rater_agreement(board: Board) -> Section:
    slices = [f"consensus={count}" for count in range(20) if board.human("observed_items", f"consensus={count}")]
    names = {_("Observed"): "observed_items", _("Binomial"): "expected_items", _("Ratio"): "observed_ratio"}
    counts: list[list[Cell]] = [
        [label_of(name), *(board.human(metric, name) for metric in names.values())] for name in slices
    ]
    overall = {
        _("Majority accuracy"): "accuracy",
        _("Response accuracy"): "response_accuracy",
        "χ²": "chi2",
        "p": "chi2_p",
        _("Fleiss’ κ"): "fleiss_kappa",
    }
    tables = [
        Table("rater_counts", [_("Correct raters"), *names], counts),
        Table("rater_agreement", list(overall), [list(map(board.human, overall.values()))]),
    ]
    how = _(
        "If raters were independent and equally good, the counts would be binomial. "
        "An excess at both ends means that items differ in difficulty."
    )
    figure = Figure("rater_agreement", _("Observed and binomial counts"), partial(figures.rater_counts, board, slices))
    return _section(board, "raters", _("Rater agreement"), how, tables, [figure])


def consensus(board: Board) -> Section:
    how = _(
        "Accuracy by how many raters were right. Column 0 is the items that all of "
        "them missed; where models miss these too, the key may be wrong."
    )
    slices = board.slices("consensus=")
    draw = partial(curves.by_level, board, board.best_of_each_family(), slices, _("Correct raters"))
    drawn = [Figure("consensus", _("Accuracy by correct raters, for each family’s best model"), draw)]
    if "consensus=0" in slices:
        draw_missed = partial(figures.scores, board, "consensus=0")
        drawn.append(Figure("all_missed", _("Accuracy on the items that all raters missed"), draw_missed))
    tables = [_with_majority(board, "consensus", slices)]
    return _section(board, "consensus", _("Consensus"), how, tables, drawn if board.ranked else [])


def difficulty(board: Board) -> Section:
    how = _(
        "An item’s level is its raters’ mean rating, 5 being hardest. A flat line "
        "means that what is hard for people is not hard for the model."
    )
    slices = board.slices("difficulty=")
    draw = partial(curves.by_level, board, board.ranked, slices, _("Difficulty level"))
    drawn = [Figure("difficulty", _("Every model across the difficulty scale"), draw)] if board.ranked else []
    return _section(board, "difficulty", _("Difficulty"), how, [_with_majority(board, "difficulty", slices)], drawn)


def item_agreement(board: Board) -> Section:
    names = {
        _("Both right"): "both_right",
        _("Model only"): "model_only",
        _("Practitioners only"): "practitioners_only",
        _("Neither"): "neither",
    }
    table = per_model("item_agreement", board.ranked, columns_of(board, {"κ": "cohen_kappa"} | names, "subset"))
    figure = Figure("outcomes", _("The four outcomes against the majority"), partial(figures.outcomes, board, names))
    how = _("Cohen’s κ between a model and the majority, on right or wrong. Near 0, the two fail on different items.")
    return _section(board, "item-agreement", _("Item agreement"), how, [table], [figure])


def domains(board: Board) -> Section:
    rows: list[list[Cell]] = [
        [domain_name(name), board.corpus("items", f"domain={name}"), board.corpus("share", f"domain={name}")]
        for name in DOMAINS
    ]
    rows.append([_("Responses with one label"), None, board.human("one_label_share")])
    how = _("An item belongs to every domain that one of its raters gave, so the shares add up to more than 100.")
    return _section(
        board, "domains", _("Domains"), how, [Table("domains", [_("Domain"), _("Items"), _("Share")], rows)], []
    )


def ratings(board: Board) -> Section:
    names = {
        _("Responses"): "responses",
        _("Share"): "rating_share",
        _("Accuracy"): "response_accuracy",
        _("Median seconds"): "median_seconds",
    }
    rows: list[list[Cell]] = [
        [str(rating), *(board.human(metric, f"rating={rating}") for metric in names.values())] for rating in RATINGS
    ]
    how = _(
        "Over all responses. Raters judge difficulty before they see any outcome, "
        "so if accuracy falls with it, they know when they are unsure."
    )
    if not board.is_choice:
        how = _("Over all responses. Raters judge difficulty before they see any outcome.")
    return _section(board, "ratings", _("Ratings"), how, [Table("ratings", [_("Rating"), *names], rows)], [])


def composition(board: Board, funnel: list[str], tasks: list[ResultRow]) -> Section:
    def whole(metric: str, slice_: str = "all", task: str = "all") -> ResultRow | None:
        return board.numbers.get((None, None, task, metric, slice_))

    names = {
        _("Items"): "items",
        _("Share"): "share",
        _("With explanation"): "with_explanation",
        _("With difficulty"): "with_difficulty",
    }
    kinds = {_("All"): "all", _("Single-answer"): "single", _("Multi-answer"): "multi"}
    rows: list[list[Cell]] = [
        [label, *(board.corpus(metric, slice_) for metric in names.values())] for label, slice_ in kinds.items()
    ]
    if board.is_macro:
        rows += [[task["task"], *(whole(metric, task=task["task"]) for metric in names.values())] for task in tasks]
    errors = whole("extraction_error_rate")
    steps: list[list[Cell]] = [[FUNNEL_STEPS.get(step, step), whole("funnel", step)] for step in funnel]
    rate: list[list[Cell]] = [[errors, interval(errors), Amount(errors["n"], str(errors["n"]))]] if errors else []
    defects: list[list[Cell]] = [[name, whole("defects", f"defect={kind}")] for kind, name in DEFECT_NAMES.items()]
    rate_columns = [_("Error rate"), _("95% interval"), _("Checked")]
    tables = [
        Table("composition", [_("Kind"), *names], rows, _("Scored items")),
        Table("funnel", [_("Step"), _("Count")], steps, _("From pages to scored items, over all tasks")),
        Table("defects", [_("Defect"), _("Items")], defects, _("Defects that review found")),
        Table("extraction_errors", rate_columns, rate, _("Items that differ from their page")),
    ]
    unmeasured = _("The extraction error rate has not been measured. Draw items to check with `tcmqa review sample`.")
    how = _("Every record is either rejected or valid, and every valid one is a distinct item or merged into one.")
    if "held" in funnel:
        how = joined(
            " ", [how, _("A held item may not be what its author meant, and is not scored until someone decides.")]
        )
    when_empty = _("There are no sources yet. Put exam documents in sources/.")
    return Section("composition", _("Composition"), how, tables, [], when_empty, [] if errors else [unmeasured])
