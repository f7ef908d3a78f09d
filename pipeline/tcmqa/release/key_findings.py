"""What a release's key audit found, in words. They quote no source."""

from typing import NamedTuple

from tcmqa.core.language import _, joined
from tcmqa.evaluation.audit.audit_stage import alarm_text
from tcmqa.evaluation.audit.ballots import read_ballots, read_printed
from tcmqa.evaluation.audit.key_audit import audit_keys
from tcmqa.evaluation.audit.votes import FEWEST_VOICES
from tcmqa.release.results import Results
from tcmqa_schemas.audit import Alarm, Suspect
from tcmqa_schemas.tables import as_records

NOTHING_CAN_BE_TOLD = _(
    "Nothing can be told of the keys: that takes three unrelated models, or raters, that are clearly above chance"
)


class PlacedAlarm(NamedTuple):
    alarm: Alarm
    text: str


def alarms_of(results: Results) -> list[PlacedAlarm]:
    if not results.has_table("alarms"):
        return []
    rows = results.arrow("FROM alarms JOIN documents USING (document_id) ORDER BY path, first_page, first_line")
    places = zip(as_records(Alarm, rows), rows["path"].to_pylist(), rows["pages"].to_pylist(), strict=True)
    return [PlacedAlarm(alarm, alarm_text(alarm, path, (pages or 0) > 1)) for alarm, path, pages in places]


def alarm_warnings(results: Results) -> list[str]:
    return [_("Key alarm: {alarm}. Its items count until you decide", alarm=found.text) for found in alarms_of(results)]


def top_suspects(results: Results) -> list[Suspect]:
    """The most suspect first. A release that was made without the audit gets it now."""
    if results.has_table("suspects"):
        return as_records(Suspect, results.arrow("FROM suspects WHERE is_top ORDER BY rank"))
    with results.cursor() as db:
        return [suspect for suspect in audit_keys(read_ballots(db), read_printed(db)).suspects if suspect.is_top]


def why_suspect(suspect: Suspect) -> str:
    chosen = f"{suspect.agreeing} of {suspect.voices} able voices choose {suspect.answer}"
    return f"{chosen}, {suspect.agreeing_raters} of them raters" if suspect.agreeing_raters else chosen


def key_verdict(results: Results, task: str | None = None) -> str | None:
    """For one task, or all. None where there is no key to judge."""
    members = "(SELECT item_id FROM slices WHERE slice IN ('single', 'multi') AND task = coalesce($1, task))"
    if not results.has_table("suspects") or not results.value(f"FROM {members} LIMIT 1", task):
        return None
    query = f"""
        SELECT count(*) AS items, count_if(is_top)::INTEGER AS top,
            count_if(voices < {FEWEST_VOICES})::INTEGER AS unheard,
            (SELECT count(DISTINCT slice) FROM alarms JOIN slices USING (slice) WHERE task = coalesce($1, task))
                AS alarms
        FROM suspects WHERE item_id IN {members}
    """
    (found,) = results.rows(query, task)
    if found["items"] == (found["unheard"] or 0):
        return _("{sentence}.", sentence=NOTHING_CAN_BE_TOLD)
    alarms = {0: _("No file's key raises an alarm"), 1: _("One file or stretch raises an alarm")}
    alarmed = alarms.get(found["alarms"]) or _("{alarms} files or stretches raise an alarm", **found)
    verdict = _("{alarmed}, and the vote clearly disputes {top:,} of {items:,} keys.", alarmed=alarmed, **found)
    if not found["unheard"]:
        return verdict
    unheard = _("Of all {items:,}, {unheard:,} have fewer than three voices, which is too few to tell.", **found)
    return joined(" ", [verdict, unheard])
