"""The report's sections on whether the keys and the items are sound."""

from tcmqa.core.language import _, joined
from tcmqa.evaluation.slices.slice_names import UNSUSPECTED
from tcmqa.release.key_findings import alarms_of, key_verdict
from tcmqa.release.results import Results
from tcmqa.web.report.board import Board, value_of
from tcmqa.web.report.model_sections import column
from tcmqa.web.report.slice_sections import ranked_on, ranking, tasks_left_out
from tcmqa.web.report.tables import Amount, Cell, ItemLink, Section, Table

_LISTED = 10
_SUSPECTS = f"""
    SELECT a.*, path, page, line FROM suspects a
    JOIN item_sources USING (item_id) JOIN documents USING (document_id)
    WHERE is_top AND merged IS NULL AND item_id IN (SELECT item_id FROM slices WHERE task = coalesce(?, task))
    ORDER BY rank LIMIT {_LISTED}
"""
_QUALITY = {
    _("Reliability (α)"): "reliability",
    _("Smallest detectable difference"): "detectable_difference",
    _("Mean difficulty"): "mean_difficulty",
    _("Mean discrimination"): "mean_discrimination",
    _("Favour weaker models"): "negative_discrimination",
    _("Have an unchosen option"): "unchosen_options",
}


def key_audit(board: Board, results: Results) -> Section:
    task = None if board.is_macro else board.task
    verdict = key_verdict(results, task)
    how = _(
        "Models and raters vote on each item, weighted by their accuracy. Their opinion sends an item to a person and "
        "changes no score, since they may share a mistake. Leaving out what they dispute flatters them all."
    )
    if not verdict or not results.value("FROM suspects LIMIT 1"):
        return Section("keys", _("Key audit"), how, [], when_empty=verdict)
    more = {_("Score on all items"): column(board), _("Places gained"): column(board, "rank_change", UNSUSPECTED)}
    fewer, caption = tasks_left_out(board, UNSUSPECTED), _("Without alarmed items and disputed keys")
    without = ranking(board, UNSUSPECTED, "unsuspected", {} if fewer else more, caption)
    if fewer:
        verdict = joined(" ", [verdict, fewer])
    elif ranked := ranked_on(board, UNSUSPECTED):
        moved = sum(bool(value_of(board.of(model, "rank_change", UNSUSPECTED))) for model in ranked)
        moves = _(
            "Without those items, {moved} of the {ranked} ranked models would change place.",
            moved=moved,
            ranked=len(ranked),
        )
        verdict = joined(" ", [verdict, moves])
    tables = [_agreement(board, results), _alarms(board, results), without, _suspects(results, task), _voices(results)]
    return Section("keys", _("Key audit"), how, tables, when_empty=verdict, finding=verdict)


def _tasks(board: Board, results: Results) -> list[str]:
    return [row["task"] for row in results.rows("FROM tasks ORDER BY task")] if board.is_macro else [board.task]


def _agreement(board: Board, results: Results) -> Table:
    metrics = {_("Key agrees with the vote"): "key_agreement", _("Disputed keys"): "top_suspects"}
    rows: list[list[Cell]] = [
        [task, *(board.numbers.get((None, None, task, metric, "all")) for metric in metrics.values())]
        for task in _tasks(board, results)
    ]
    return Table("key_agreement", [_("Task"), *metrics], rows)


def _alarms(board: Board, results: Results) -> Table:
    kinds = {"shifted": _("shifted"), "foreign": _("foreign")}
    rows: list[list[Cell]] = [
        [
            kinds[alarm.kind],
            *(board.numbers.get((None, None, task, m, alarm.slice)) for m in ("items", "key_agreement")),
            text,
        ]
        for alarm, text in alarms_of(results)
        for task in _tasks(board, results)
    ]
    return Table("alarms", [_("Key"), _("Items"), _("Agrees"), _("Where, and why")], rows, _("Alarms"))


def _suspects(results: Results, task: str | None) -> Table:
    rows: list[list[Cell]] = [
        [
            ItemLink(s["item_id"]),
            s["key"],
            s["answer"],
            _("{some} of {all}", some=s["agreeing"], all=s["voices"]),
            _("{path} p.{page} l.{line}", path=s["path"], page=s["page"], line=s["line"]),
        ]
        for s in results.rows(_SUSPECTS, task)
    ]
    columns = [_("Item"), _("Key"), _("Likelier"), _("Voices for it"), _("Printed at")]
    return Table("suspects", columns, rows, _("The most suspect keys"), is_folded=True, is_a_list=True)


def _voices(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [
            v["speaker"],
            v["protocol"],
            Amount(v["weight"], f"{v['weight']:.2f}"),
            v["voice"] if v["voice"] != v["speaker"] else None,
        ]
        for v in results.rows("FROM voices WHERE protocol != 'study' ORDER BY weight DESC, speaker, protocol")
    ]
    columns = [_("Model"), _("Protocol"), _("Weight"), _("One voice with")]
    return Table("voices", columns, rows, _("The models’ weights"), is_folded=True, is_a_list=True)


def item_quality(board: Board, results: Results) -> Section:
    rows: list[list[Cell]] = [
        [task, *(board.numbers.get((None, None, task, metric, "all")) for metric in _QUALITY.values())]
        for task in _tasks(board, results)
    ]
    how = _(
        "The models are the examinees, so with few of them these are rough. Reliability is how alike another set of "
        "such items would order them. A true gap of the smallest detectable size is found 8 times in 10. The table "
        "item_quality has each item."
    )
    section = Section("quality", _("Item quality"), how, [Table("item_quality", [_("Task"), *_QUALITY], rows)])
    gaps = [number["value"] for row in rows if isinstance(number := row[2], dict)]
    if len(gaps) > 1:
        section.finding = _(
            "The tasks tell apart models that differ by {least:.1f} to {most:.1f} points.",
            least=100 * min(gaps),
            most=100 * max(gaps),
        )
    elif gaps:
        section.finding = _(
            "It takes a true gap of about {gap:.1f} points to tell two models apart reliably.", gap=100 * gaps[0]
        )
    return section
