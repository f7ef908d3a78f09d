"""How far a study is, and its responses as a file."""

import json
import sqlite3
import statistics
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tcmqa.core.storage.files import write_text
from tcmqa.errors import UsageError
from tcmqa.readers.tabular.safe_csv import write_csv
from tcmqa.study.advice import shortfalls
from tcmqa.study.database import connect, raters_per_item, response_rows
from tcmqa.study.gaps import find_gaps, usual_load
from tcmqa.study.item_standings import Standing, standing_alone
from tcmqa.study.repeats import identical_runs

# Too fast to have read an item and set three fields; or far faster than everyone else.
_FASTEST_PLAUSIBLE_SECONDS = 4
_FASTEST_SHARE_OF_USUAL = 0.25
_FEWEST_TO_JUDGE = 5
_EXPORTED = ["practitioner", "item", "answer", "domains", "difficulty", "seconds", "flagged"]


def study_status(path: Path, standing: Standing | None = None) -> dict[str, Any]:
    """Coverage counts this study's answers. What is short is judged by `standing`, or else by the study alone."""
    with closing(connect(path)) as db:
        db.execute("BEGIN")
        standing = standing or standing_alone(db)
        raters = raters_per_item(db)
        query = "SELECT count(answer) FROM items LEFT JOIN responses USING (item_id) GROUP BY item_id"
        answers = Counter(count for (count,) in db.execute(query))
        gaps, runs = find_gaps(db, standing), identical_runs(db)
        return {
            "practitioners": _practitioners(db),
            "coverage": {count: answers[count] for count in range(max(raters, *answers) + 1)},
            "items": answers.total(),
            "complete": answers[raters],
            "raters": raters,
            "open_places": gaps.open_places,
            "identical_runs": [asdict(run) for run in runs],
            "shortfalls": [asdict(short) for short in shortfalls(path, gaps, runs, standing.raters, usual_load(db))],
        }


def _practitioners(db: sqlite3.Connection) -> list[dict[str, Any]]:
    query = """
        SELECT p.*, count(a.item_id) AS assigned, count(r.item_id) AS done, coalesce(sum(r.flagged), 0) AS flags
        FROM practitioners p LEFT JOIN assignments a USING (practitioner_id)
            LEFT JOIN responses r USING (practitioner_id, item_id)
        GROUP BY practitioner_id
    """
    people = db.execute(query).fetchall()
    times = defaultdict(list)
    query = "SELECT practitioner_id, seconds FROM responses WHERE answer IS NOT NULL AND seconds IS NOT NULL"
    for person, seconds in db.execute(query):
        times[person].append(seconds)
    medians = {person: statistics.median(seconds) for person, seconds in times.items()}
    floor = max(_FASTEST_PLAUSIBLE_SECONDS, _FASTEST_SHARE_OF_USUAL * statistics.median(medians.values() or [0]))
    rows = []
    for person in people:
        median = medians.get(person["practitioner_id"])
        is_fast = median is not None and median < floor and len(times[person["practitioner_id"]]) >= _FEWEST_TO_JUDGE
        remarks = ["implausibly fast"] if is_fast else []
        if person["code_hash"] is None:
            remarks.append("revoked")
        shown = {name: person[name] for name in ("name", "pseudonym", "block", "done", "assigned", "flags")}
        rows.append(shown | {"median_seconds": median and round(median, 1), "remark": ", ".join(remarks)})
    return rows


def export_responses(path: Path, file: Path) -> int:
    """Flags' reasons stay behind: free text may name people."""
    rows = [{name: row[name] for name in _EXPORTED} for row in response_rows(path)]
    if file.suffix.lower() == ".jsonl":
        write_text(file, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    elif file.suffix.lower() == ".csv":
        write_csv(file, _EXPORTED, ((row | {"domains": ";".join(row["domains"])}).values() for row in rows))
    else:
        raise UsageError("name a .csv or a .jsonl file")
    return len(rows)
