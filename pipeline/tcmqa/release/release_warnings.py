"""What a reader of a release should be told before trusting its numbers."""

import json
from collections.abc import Callable, Container
from itertools import groupby

from tcmqa.core.config.protocols import REASONING
from tcmqa.core.language import _, joined, stored
from tcmqa.core.plugins import IN_PROCESS_ENGINES
from tcmqa.core.text.letters import LETTER
from tcmqa.evaluation.slices.slice_names import COMMON, NAMED
from tcmqa.release.key_findings import alarm_warnings
from tcmqa.release.left_out import ReasonCount, reason_counts, remedies, source_header
from tcmqa.release.overlap_findings import overlap_warnings
from tcmqa.release.results import PREDICTIONS, ResultRow, Results
from tcmqa.release.subset_warnings import subset_warnings

_ONE_LETTER = 0.8
_SELDOM_A_LETTER = 0.5
_OFTEN_UNREADABLE = 0.1
_LOST_BY_THE_SCAN = 0.05
_FEWEST_TO_JUDGE = 5


def first_few(names: list[str], most: int, separator: str = ", ") -> str:
    """Joined, with … in place of the rest."""
    return joined(separator, [*names[:most], "…"] if len(names) > most else names)


_PROBLEM_KINDS = {
    "unknown": _("unknown"),
    "ambiguous": _("ambiguous"),
    "mismatch": _("mismatch"),
    "moved": _("moved"),
    "partly read": _("partly read"),
    "repeated": _("repeated"),
    "unreadable": _("unreadable"),
    "unreadable file": _("unreadable file"),
    "unclear column": _("unclear column"),
    "another run": _("another run"),
    "remark": _("remark"),
}


def partial_notice(results: Results) -> str | None:
    if not (limit := results.info["item_limit"]):
        return None
    return _(
        "PARTIAL RUN: at most {limit} items per task were scored (--limit). These are not the benchmark's results.",
        limit=limit,
    )


def model_warnings(results: Results, *, with_reasons: bool = True) -> list[str]:
    """A reason may hold a server's own words, and so the text of a prompt."""
    warnings = alarm_warnings(results) + overlap_warnings(results)
    for model in results.rows("FROM models WHERE status != 'complete'"):
        standing = _standing(results, model)
        warnings.append(joined(": ", [standing, stored(str(model["reason"]))]) if with_reasons else standing)
    warnings += _reply_warnings(results) + _setup_warnings(results)
    return warnings + _score_warnings(results) + subset_warnings(results) + _empty_slices(results)


def _standing(results: Results, model: ResultRow) -> str:
    key = model["model"]
    if model["status"] == "estimated":
        return _("{model} has an estimate in place of a rank", model=key)
    if model["status"] == "failed":
        return _("{model} failed and is left out", model=key)
    if model["status"] != "partial":
        return _("{model} is left out", model=key)
    query = "SELECT task, protocol FROM leaderboard WHERE model = ? AND rank IS NOT NULL"
    ranked = [f"{row['task']} ({row['protocol']})" for row in results.rows(query, key)]
    query = "SELECT 1 FROM metrics WHERE model = ? AND metric = 'rank' AND slice = ?"
    if results.value(query, key, COMMON.label):
        ranked.append(_("the common items"))
    if ranked:
        return _("{model} is ranked only on {places}", model=key, places=joined(", ", ranked))
    return _("{model} is partial and not ranked", model=key)


def _empty_slices(results: Results) -> list[str]:
    query = "SELECT 1 FROM corpus_metrics WHERE slice = ?"
    empty = [name for name in results.settings.get("slices", ()) if not results.value(query, NAMED + name)]
    return [_("[slices.{name}] selects no scored item, so it has no numbers", name=name) for name in empty]


def _reply_warnings(results: Results) -> list[str]:
    query = f"""
        SELECT model, count(*) AS replies,
            count_if(finish IN ('stop', 'length') AND regexp_full_match(output, '\\s*') AND reasoning IS NULL) AS empty,
            count_if(reasoning IS NOT NULL AND NOT list_contains($1::TEXT[], protocol)) AS thought,
            count_if(finish = 'length' AND thought IS NULL AND NOT list_contains($1::TEXT[], protocol)
                AND NOT regexp_matches(output, '^\\PL*(答案\\PL*)?{LETTER}+(\\P{{Latin}}|$)')) AS rambling
        FROM {PREDICTIONS} WHERE item_id IN (SELECT item_id FROM items WHERE scored) GROUP BY model ORDER BY model
    """
    engines = {row["model"]: row["engine"] for row in results.rows("FROM models")}
    warnings: list[str] = []
    for row in results.rows(query, results.protocols.thinking):
        if row["empty"]:
            warnings.append(_empty_replies(row, engines[row["model"]]))
        if row["thought"]:
            warnings.append(
                _(
                    "{model} thought in {thought} of its replies although told not to; only what follows "
                    "the thought is read, and its score is not comparable with those of models that answer at once",
                    **row,
                )
            )
        sees_chat_template = engines[row["model"]] in IN_PROCESS_ENGINES  # and so whether it opens a thought
        if row["rambling"] > _OFTEN_UNREADABLE * row["replies"] and not sees_chat_template:
            warnings.append(
                _(
                    "{model}: {rambling} of its replies start with no letter and are cut off. They may be "
                    "thoughts, whose letters are then scored; read some, and consider the reasoning protocol",
                    **row,
                )
            )
    return warnings


def _empty_replies(counts: ResultRow, engine: str) -> str:
    empty = _("{model}: {empty} of its replies are empty, and score 0", **counts)
    if engine in IN_PROCESS_ENGINES:  # where no request fails unnoticed
        return empty
    if engine == "recorded":
        return joined(". ", [empty, _("If those requests failed, say so in an `error` column")])
    return joined(". ", [empty, _("If those requests failed, `tcmqa run --ask-again empty` asks for just those again")])


def _setup_warnings(results: Results) -> list[str]:
    warnings: list[str] = []
    for row in results.rows("FROM signatures ORDER BY model, protocol"):
        signed = json.loads(row["settings"])
        if "samples" in signed and signed.get("temperature") == 0:
            warnings.append(
                _(
                    "{model} ({protocol}): its samples were asked at temperature 0, so that they agree "
                    "says nothing of the model; set the protocol's `temperature`",
                    **row,
                )
            )
        if mixed := signed.get("mixed"):
            warnings.append(
                _(
                    "{model} ({protocol}): its replies were not all made alike. Its signature names each "
                    "value of: {mixed}",
                    mixed=joined(", ", mixed),
                    **row,
                )
            )
    return warnings


def _score_warnings(results: Results) -> list[str]:
    query = """
        SELECT m.* REPLACE (coalesce(e.ci_low, m.ci_low) AS ci_low, coalesce(e.ci_high, m.ci_high) AS ci_high),
            c.value AS chance, (SELECT count(DISTINCT (task, protocol)) > 1 FROM leaderboard) AS needs_place,
            max(m.value) FILTER (m.metric = 'accuracy') OVER (PARTITION BY m.model, m.task, m.protocol, m.slice) AS scan
        FROM metrics m LEFT JOIN corpus_metrics c ON c.metric = 'chance' AND c.task = m.task AND c.slice = 'all'
        LEFT JOIN metrics e  -- a sample is judged by the interval that the reader is shown
            ON m.slice = 'sample' AND e.metric = m.metric || '_estimate'
            AND e.model = m.model AND e.task = m.task AND e.protocol = m.protocol
        WHERE m.model != 'practitioners' AND m.slice IN ('all', 'single', 'sample')
        ORDER BY m.model, m.task, m.protocol, m.metric
    """
    return [warning for row in results.rows(query) if (warning := _score_warning(results, row))]


def _score_warning(results: Results, row: ResultRow) -> str | None:
    who = row["model"] + (f" ({row['task']}, {row['protocol']})" if row["needs_place"] else "")
    name = (row["metric"], "single" if row["slice"] == "single" else "all")  # a sample stands for all
    value, asked = row["value"], results.protocols.named(row["protocol"])
    is_reasoning = results.protocols.base_of(row["protocol"]) == REASONING
    facts = row | {"who": who, "count": round(value * row["n"])}
    if name == ("accuracy", "all") and row["protocol"] != "rotation" and row["ci_low"] <= row["chance"]:
        if row["ci_high"] < row["chance"]:
            return _("{who} is below chance: {value:.1%}, where guessing gives {chance:.1%}", **facts)
        return _("{who} is at chance: {value:.1%}, where guessing gives {chance:.1%}", **facts)
    if name == ("top_letter_share", "single") and value >= _ONE_LETTER and row["n"] >= _FEWEST_TO_JUDGE:
        return _("{who} nearly always gives one letter: {value:.0%} of its single-answer replies", **facts)
    if name == ("first_token_is_letter", "single") and value < _SELDOM_A_LETTER and not is_reasoning:
        return _(
            "{who} seldom starts with a letter ({value:.0%}). If it thinks, consider the reasoning protocol; "
            "for a base model, `shots`",
            **facts,
        )
    if name == ("accuracy_read", "all") and asked.reading == "scan" and value - row["scan"] > _LOST_BY_THE_SCAN:
        return _(
            "{who} scores {scan:.1%} by the literal scan but {value:.1%} read carefully; "
            'for long replies, consider the reasoning protocol, or reading = "careful"',
            **facts,
        )
    if name == ("unreadable", "all") and asked.reading != "first_token" and value > _OFTEN_UNREADABLE:
        return _("{who}: no answer could be read in {value:.0%} of its replies", **facts)
    if name == ("f1", "all") and not value and row["n"] >= _FEWEST_TO_JUDGE:
        return _("{who} matches nothing on any item; are its replies in the form that the task asks for?", **facts)
    if name == ("too_long", "all") and value:
        return _("{who}: {count} prompts did not fit its context, and score 0", **facts)
    if name == ("refused", "all") and value:
        return _("{who}: its provider's filter refused {count} requests, which score 0", **facts)
    if name == ("cut_off", "all") and value > 0.1 and is_reasoning:
        return _("{who}: {value:.0%} of its replies ran out of tokens", **facts)
    return None


def input_warnings(results: Results, quotable: Container[str] | None = None) -> list[str]:
    """A reason may quote its file. With `quotable`, only those of the sources at these paths are given."""

    def may_quote(path: str) -> bool:
        return quotable is None or path in quotable

    warnings: list[str] = []
    query = "FROM documents WHERE reason IS NOT NULL AND status IN ('ok', 'failed', 'no items', 'duplicate')"
    for row in results.rows(f"{query} ORDER BY path"):
        reason = stored(row["reason"]) if may_quote(row["path"]) else _("see the summary of `tcmqa run`")
        source = row["path"] if row["status"] == "ok" else _("{path} was not used", path=row["path"])
        warnings.append(joined(": ", [source, reason]))
    warnings += _left_out_warnings(results, may_quote) + _remedy_warnings(results, may_quote)
    query = """
        SELECT origin, kind, count(*) AS n, min(line) AS line, first(reason ORDER BY line) AS reason
        FROM problems WHERE kind NOT IN ('copy', 'rejected') GROUP BY ALL ORDER BY ALL
    """
    for row in results.rows(query):
        counted = _(
            "{origin}: {count} × {kind}",
            origin=row["origin"],
            count=row["n"],
            kind=_PROBLEM_KINDS.get(row["kind"], row["kind"]),
        )
        line = _("line {line}", line=row["line"]) if row["line"] else ""
        where_and_why = joined(": ", filter(None, [line, row["reason"] if quotable is None else ""]))
        warnings.append(joined("; ", filter(None, [counted, where_and_why])))
    return warnings


def _left_out_warnings(results: Results, may_quote: Callable[[str], bool]) -> list[str]:
    by_source = groupby(reason_counts(results, by_source=True), lambda counted: (counted.path, counted.outcome))
    warnings: list[str] = []
    for (path, outcome), group in by_source:
        counts = list(group)
        total = sum(counted.count for counted in counts)
        parts = [path, _("{count} held", count=total) if outcome == "held" else _("{count} rejected", count=total)]
        if may_quote(path):
            parts.append(first_few(list(map(_with_its_first, counts)), 3, "; "))
        warnings.append(joined(": ", parts))
    return warnings


def _with_its_first(counted: ReasonCount) -> str:
    place = _("first at line {line}", line=counted.line)
    if counted.has_pages:
        place = _("first on page {page}", page=counted.page)
    detail = stored(counted.reason.removeprefix(counted.wording))
    return _(
        "{count} × {wording} ({first})", count=counted.count, wording=stored(counted.wording), first=place + detail
    )


def _remedy_warnings(results: Results, may_quote: Callable[[str], bool]) -> list[str]:
    """For each source, the setting that would recover most of it."""
    found = [(count, path, remedy.setting) for remedy in remedies(results) for path, count in remedy.recovered.items()]
    best = {path: (count, setting) for count, path, setting in sorted(found)}
    return [
        _(
            "{path}: `{setting}` under {header} would recover {count}, if that is right for this source",
            path=path,
            setting=setting,
            header=source_header(path),
            count=count,
        )
        for path, (count, setting) in sorted(best.items())
        if may_quote(path)
    ]
