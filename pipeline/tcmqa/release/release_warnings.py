"""What a reader of a release should be told before trusting its numbers."""

import json
from collections.abc import Callable, Container
from itertools import groupby

from tcmqa.core.config.protocols import REASONING
from tcmqa.core.plugins import IN_PROCESS_ENGINES
from tcmqa.core.text.letters import LETTER
from tcmqa.evaluation.slices.slice_names import COMMON, NAMED
from tcmqa.release.key_findings import alarm_warnings
from tcmqa.release.left_out import ReasonCount, reason_counts, remedies, source_header
from tcmqa.release.overlap_findings import overlap_warnings
from tcmqa.release.results import PREDICTIONS, Results
from tcmqa.release.subset_warnings import subset_warnings

_ONE_LETTER = 0.8
_SELDOM_A_LETTER = 0.5
_OFTEN_UNREADABLE = 0.1
_LOST_BY_THE_SCAN = 0.05
_FEWEST_TO_JUDGE = 5


def first_few(names: list[str], most: int, separator: str = ", ") -> str:
    """Joined, with … in place of the rest."""
    return separator.join([*names[:most], "…"] if len(names) > most else names)


def partial_notice(results: Results) -> str | None:
    if not (limit := results.info["item_limit"]):
        return None
    return f"PARTIAL RUN: at most {limit} items per task were scored (--limit). These are not the benchmark's results."


def model_warnings(results: Results, *, with_reasons: bool = True) -> list[str]:
    """A reason may hold a server's own words, and so the text of a prompt."""
    warnings = alarm_warnings(results) + overlap_warnings(results)
    for model in results.rows("FROM models WHERE status != 'complete'"):
        reason = f": {model['reason']}" if with_reasons else ""
        warnings.append(f"{model['model']} {_standing(results, model)}{reason}")
    warnings += _reply_warnings(results) + _setup_warnings(results)
    return warnings + _score_warnings(results) + subset_warnings(results) + _empty_slices(results)


def _standing(results: Results, model: dict) -> str:
    if model["status"] == "estimated":
        return "has an estimate in place of a rank"
    if model["status"] != "partial":
        return "failed and is left out" if model["status"] == "failed" else "is left out"
    query = "SELECT task, protocol FROM leaderboard WHERE model = ? AND rank IS NOT NULL"
    ranked = [f"{row['task']} ({row['protocol']})" for row in results.rows(query, model["model"])]
    query = "SELECT 1 FROM metrics WHERE model = ? AND metric = 'rank' AND slice = ?"
    if results.value(query, model["model"], COMMON.label):
        ranked.append("the common items")
    return f"is ranked only on {', '.join(ranked)}" if ranked else "is partial and not ranked"


def _empty_slices(results: Results) -> list[str]:
    query = "SELECT 1 FROM corpus_metrics WHERE slice = ?"
    empty = [name for name in results.settings.get("slices", ()) if not results.value(query, NAMED + name)]
    return [f"[slices.{name}] selects no scored item, so it has no numbers" for name in empty]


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
    warnings = []
    for row in results.rows(query, results.protocols.thinking):
        if row["empty"]:
            remedy = "`tcmqa run --ask-again empty` asks for just those again"
            if engines[row["model"]] == "recorded":
                remedy = "say so in an `error` column"
            empty = f"{row['model']}: {row['empty']} of its replies are empty, and score 0"
            is_local = engines[row["model"]] in IN_PROCESS_ENGINES  # where no request fails unnoticed
            warnings.append(empty if is_local else f"{empty}. If those requests failed, {remedy}")
        if row["thought"]:
            warnings.append(
                f"{row['model']} thought in {row['thought']} of its replies although told not to; only what follows "
                "the thought is read, and its score is not comparable with those of models that answer at once"
            )
        sees_chat_template = engines[row["model"]] in IN_PROCESS_ENGINES  # and so whether it opens a thought
        if row["rambling"] > _OFTEN_UNREADABLE * row["replies"] and not sees_chat_template:
            warnings.append(
                f"{row['model']}: {row['rambling']} of its replies start with no letter and are cut off. They may be "
                "thoughts, whose letters are then scored; read some, and consider the reasoning protocol"
            )
    return warnings


def _setup_warnings(results: Results) -> list[str]:
    warnings = []
    for row in results.rows("FROM signatures ORDER BY model, protocol"):
        signed = json.loads(row["settings"])
        if "samples" in signed and signed.get("temperature") == 0:
            warnings.append(
                f"{row['model']} ({row['protocol']}): its samples were asked at temperature 0, so that they agree "
                "says nothing of the model; set the protocol's `temperature`"
            )
        if mixed := signed.get("mixed"):
            warnings.append(
                f"{row['model']} ({row['protocol']}): its replies were not all made alike. Its signature names each "
                f"value of: {', '.join(mixed)}"
            )
    return warnings


def _score_warnings(results: Results) -> list[str]:
    warnings = []
    query = """
        SELECT m.*, c.value AS chance, (SELECT count(DISTINCT (task, protocol)) > 1 FROM leaderboard) AS needs_place,
            max(m.value) FILTER (m.metric = 'accuracy') OVER (PARTITION BY m.model, m.task, m.protocol, m.slice) AS scan
        FROM metrics m LEFT JOIN corpus_metrics c ON c.metric = 'chance' AND c.task = m.task AND c.slice = 'all'
        WHERE m.model != 'practitioners' AND m.slice IN ('all', 'single', 'sample')
        ORDER BY m.model, m.task, m.protocol, m.metric
    """
    for row in results.rows(query):
        who = row["model"] + (f" ({row['task']}, {row['protocol']})" if row["needs_place"] else "")
        name = (row["metric"], "single" if row["slice"] == "single" else "all")  # a sample stands for all
        value, asked = row["value"], results.protocols.named(row["protocol"])
        is_reasoning = results.protocols.base_of(row["protocol"]) == REASONING
        if name == ("accuracy", "all") and row["protocol"] != "rotation" and row["ci_low"] <= row["chance"]:
            verdict = "below" if row["ci_high"] < row["chance"] else "at"
            warnings.append(f"{who} is {verdict} chance: {value:.1%}, where guessing gives {row['chance']:.1%}")
        elif name == ("top_letter_share", "single") and value >= _ONE_LETTER and row["n"] >= _FEWEST_TO_JUDGE:
            warnings.append(f"{who} nearly always gives one letter: {value:.0%} of its single-answer replies")
        elif name == ("first_token_is_letter", "single") and value < _SELDOM_A_LETTER and not is_reasoning:
            warnings.append(
                f"{who} seldom starts with a letter ({value:.0%}). If it thinks, consider the reasoning protocol; "
                "for a base model, `shots`"
            )
        elif name == ("accuracy_read", "all") and asked.reading == "scan" and value - row["scan"] > _LOST_BY_THE_SCAN:
            warnings.append(
                f"{who} scores {row['scan']:.1%} by the literal scan but {value:.1%} read carefully; "
                'for long replies, consider the reasoning protocol, or reading = "careful"'
            )
        elif name == ("unreadable", "all") and asked.reading != "first_token" and value > _OFTEN_UNREADABLE:
            warnings.append(f"{who}: no answer could be read in {value:.0%} of its replies")
        elif name == ("f1", "all") and not value and row["n"] >= _FEWEST_TO_JUDGE:
            warnings.append(f"{who} matches nothing on any item; are its replies in the form that the task asks for?")
        elif name == ("too_long", "all") and value:
            warnings.append(f"{who}: {round(value * row['n'])} prompts did not fit its context, and score 0")
        elif name == ("refused", "all") and value:
            warnings.append(f"{who}: its provider's filter refused {round(value * row['n'])} requests, which score 0")
        elif name == ("cut_off", "all") and value > 0.1 and is_reasoning:
            warnings.append(f"{who}: {value:.0%} of its replies ran out of tokens")
    return warnings


def input_warnings(results: Results, quotable: Container[str] | None = None) -> list[str]:
    """A reason may quote its file. With `quotable`, only those of the sources at these paths are given."""

    def may_quote(path: str) -> bool:
        return quotable is None or path in quotable

    warnings = []
    query = "FROM documents WHERE reason IS NOT NULL AND status IN ('ok', 'failed', 'no items', 'duplicate')"
    for row in results.rows(f"{query} ORDER BY path"):
        reason = row["reason"] if may_quote(row["path"]) else "see the summary of `tcmqa run`"
        warnings.append(f"{row['path']}{'' if row['status'] == 'ok' else ' was not used'}: {reason}")
    warnings += _left_out_warnings(results, may_quote) + _remedy_warnings(results, may_quote)
    query = """
        SELECT origin, kind, count(*) AS n, min(line) AS line, first(reason ORDER BY line) AS reason
        FROM problems WHERE kind NOT IN ('copy', 'rejected') GROUP BY ALL ORDER BY ALL
    """
    for row in results.rows(query):
        details = [f"line {row['line']}" if row["line"] else "", row["reason"] if quotable is None else ""]
        where_and_why = ": ".join(filter(None, details))
        warnings.append(f"{row['origin']}: {row['n']} × {row['kind']}; {where_and_why}".removesuffix("; "))
    return warnings


def _left_out_warnings(results: Results, may_quote: Callable[[str], bool]) -> list[str]:
    by_source = groupby(reason_counts(results, by_source=True), lambda counted: (counted.path, counted.outcome))
    warnings = []
    for (path, outcome), group in by_source:
        counts = list(group)
        warning = f"{path}: {sum(counted.count for counted in counts)} {outcome}"
        if may_quote(path):
            warning += ": " + first_few(list(map(_with_its_first, counts)), 3, "; ")
        warnings.append(warning)
    return warnings


def _with_its_first(counted: ReasonCount) -> str:
    place = f"first on page {counted.page}" if counted.has_pages else f"first at line {counted.line}"
    return f"{counted.count} × {counted.wording} ({place}{counted.reason.removeprefix(counted.wording)})"


def _remedy_warnings(results: Results, may_quote: Callable[[str], bool]) -> list[str]:
    """For each source, the setting that would recover most of it."""
    found = [(count, path, remedy.setting) for remedy in remedies(results) for path, count in remedy.recovered.items()]
    best = {path: (count, setting) for count, path, setting in sorted(found)}
    return [
        f"{path}: `{setting}` under {source_header(path)} would recover {count}, if that is right for this source"
        for path, (count, setting) in sorted(best.items())
        if may_quote(path)
    ]
