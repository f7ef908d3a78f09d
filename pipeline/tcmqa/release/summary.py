"""What a reader of a release should be told before trusting its numbers."""

from tcmqa.release.results import Results

_ONE_LETTER = 0.8
_SELDOM_A_LETTER = 0.5
_OFTEN_UNREADABLE = 0.1
_LOST_BY_THE_SCAN = 0.05
_FEWEST_TO_JUDGE = 5
_STATUS = {"partial": "is partial and not ranked", "failed": "failed and is left out", "not run": "is left out"}


def partial_notice(results: Results) -> str | None:
    limit = results.info["item_limit"]
    return (
        f"PARTIAL RUN: at most {limit} items per task were scored (--limit). These are not the benchmark's results."
        if limit
        else None
    )


def model_warnings(results: Results) -> list[str]:
    warnings = [
        f"{row['model']} {_STATUS[row['status']]}: {row['reason']}"
        for row in results.rows("FROM models WHERE status != 'complete'")
    ]
    query = """
        SELECT m.*, c.value AS chance, (SELECT count(DISTINCT (task, protocol)) > 1 FROM leaderboard) AS needs_place,
            max(m.value) FILTER (m.metric = 'accuracy') OVER (PARTITION BY m.model, m.task, m.protocol, m.slice) AS scan
        FROM metrics m LEFT JOIN corpus_metrics c ON c.metric = 'chance' AND c.task = m.task AND c.slice = 'all'
        WHERE m.model != 'practitioners' AND m.slice IN ('all', 'single') ORDER BY m.model, m.task, m.protocol, m.metric
    """
    for row in results.rows(query):
        who = row["model"] + (f" ({row['task']}, {row['protocol']})" if row["needs_place"] else "")
        name, value, is_direct = (row["metric"], row["slice"]), row["value"], row["protocol"] == "tcmqa"
        if name == ("accuracy", "all") and row["protocol"] != "rotation" and row["ci_low"] <= row["chance"]:
            verdict = "below" if row["ci_high"] < row["chance"] else "at"
            warnings.append(f"{who} is {verdict} chance: {value:.1%}, where guessing gives {row['chance']:.1%}")
        elif name == ("top_letter_share", "single") and value >= _ONE_LETTER and row["n"] >= _FEWEST_TO_JUDGE:
            warnings.append(f"{who} nearly always gives one letter: {value:.0%} of its single-answer replies")
        elif name == ("first_token_is_letter", "single") and value < _SELDOM_A_LETTER and is_direct:
            warnings.append(
                f"{who} seldom starts with a letter ({value:.0%}); is thinking on? Consider the reasoning protocol"
            )
        elif name == ("accuracy_read", "all") and value - row["scan"] > _LOST_BY_THE_SCAN:
            warnings.append(
                f"{who} scores {row['scan']:.1%} by the literal scan but {value:.1%} read carefully; "
                "for long replies, consider the reasoning protocol"
            )
        elif name == ("unreadable", "all") and value > _OFTEN_UNREADABLE:
            warnings.append(f"{who}: no answer could be read in {value:.0%} of its replies")
        elif name == ("f1", "all") and not value and row["n"] >= _FEWEST_TO_JUDGE:
            warnings.append(f"{who} matches nothing on any item; are its replies in the form that the task asks for?")
        elif name == ("too_long", "all") and value:
            warnings.append(f"{who}: {round(value * row['n'])} prompts did not fit its context, and score 0")
        elif name == ("cut_off", "all") and value > 0.1 and row["protocol"] == "reasoning":
            warnings.append(f"{who}: {value:.0%} of its replies ran out of tokens")
    return warnings


def input_warnings(results: Results) -> list[str]:
    documents = results.rows(
        "FROM documents WHERE reason IS NOT NULL AND status IN ('ok', 'failed', 'no items', 'duplicate') ORDER BY path"
    )
    warnings = [
        f"{row['path']}{'' if row['status'] == 'ok' else ' was not used'}: {row['reason']}" for row in documents
    ]
    query = """
        SELECT path, r.reason, count(*) AS n, min([page, line]) AS first, any_value(pages) AS pages
        FROM rejections r JOIN documents USING (document_id) GROUP BY ALL ORDER BY path, n DESC, r.reason
    """
    copies = "SELECT path, count(*) AS n FROM item_sources JOIN documents USING (document_id) GROUP BY path"
    kept = {row["path"]: row["n"] for row in results.rows(copies)}
    by_path: dict[str, list[dict]] = {}
    for row in results.rows(query):
        by_path.setdefault(row["path"], []).append(row)
    for path, rows in by_path.items():
        reasons = "; ".join(f"{row['n']} × {row['reason']} ({_first_place(row)})" for row in rows[:3])
        counted = sum(
            row["n"] for row in rows if row["reason"].startswith("it has ") and " options, not " in row["reason"]
        )
        hint = (
            f'. If that is right for this source, set [sources."{path}"] options = …'
            if counted > kept.get(path, 0)
            else ""
        )
        warnings.append(f"{path}: {sum(row['n'] for row in rows)} rejected: {reasons}{'; …' if rows[3:] else ''}{hint}")
    query = """
        SELECT origin, kind, count(*) AS n, min(line) AS line, first(reason ORDER BY line) AS reason
        FROM problems WHERE kind NOT IN ('copy', 'rejected') GROUP BY ALL ORDER BY ALL
    """
    for row in results.rows(query):
        place = f"line {row['line']}: " if row["line"] else ""
        warnings.append(f"{row['origin']}: {row['n']} × {row['kind']}; {place}{row['reason']}")
    return warnings


def _first_place(row: dict) -> str:
    page, line = row["first"]
    return f"first on page {page}" if (row["pages"] or 0) > 1 else f"first at line {line}"
