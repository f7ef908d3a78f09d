"""The order in which each item's options were first published, kept for good.

Replies and responses that name an item by id hold letters in that order. It must not change when another copy
arrives with its options shuffled, when the first copy is removed, or when the file that pins it is lost.
"""

from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.progress import notice
from tcmqa.core.stage import Workbench
from tcmqa.core.storage.files import replacing
from tcmqa.core.storage.last_release import from_last_release
from tcmqa.core.storage.parquet import read_parquet, text_schema, write_parquet
from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.identity import identify_choice
from tcmqa.errors import StorageError

_ORDERS = text_schema("item_id arrangement")
_PUBLISHED = """
    SELECT alias_id, item_id, option_order, options FROM aliases JOIN items USING (item_id)
    WHERE len(options) > 0 AND derived_from IS NULL ORDER BY alias_id
"""


class OptionOrders:
    def __init__(self, work: Workbench) -> None:
        self._path = work.pin(work.pins / "option_orders.parquet")
        table = read_parquet(self._path) if self._path.exists() else _ORDERS.empty_table()
        self._arrangements = dict(zip(table["item_id"].to_pylist(), table["arrangement"].to_pylist(), strict=True))
        self._stored = len(self._arrangements)
        self._lost_aliases: dict[str, list[str]] = {}
        published = from_last_release(work.root, _PUBLISHED)
        self._is_lost = published is None and not work.pins.exists() and _has_joined_rows(work)
        if published is not None:
            self._recover(
                published.filter(pc.invert(pc.is_in(published["alias_id"], table["item_id"].combine_chunks())))
            )

    def _recover(self, lost: pa.Table) -> None:
        # The ids from before a better reading have their order in the pin of readings.
        if count := pc.sum(pc.equal(lost["alias_id"], lost["item_id"])).as_py():
            notice(f"pins/ lacks the option order of {count} items; it was recovered from the last release")
        for row in lost.to_pylist():
            shown = [row["options"][LETTERS.index(letter)] for letter in row["option_order"]]
            if row["alias_id"] == row["item_id"]:
                self._arrangements[row["item_id"]] = identify_choice("", shown).arrangement
            else:  # an id from before a correction had other texts, which only its copies can tell
                self._lost_aliases[row["alias_id"]] = shown

    def arrangement_of(self, item_id: str, options: list[str], printed: str) -> str:
        """The first copy of a new item pins its order."""
        if item_id in self._lost_aliases:
            self._arrangements[item_id] = _matched(item_id, self._lost_aliases.pop(item_id), options, printed)
        pinned = self._arrangements.setdefault(item_id, printed)
        if self._is_lost and pinned != printed:
            raise StorageError(
                f"pins/ is missing, and there is no release to recover it from. Item {item_id} is printed in several "
                "option orders, so letters stored under its id could be misread. Restore pins/ or results/ from a "
                "backup; or, if no reply or response names an item by tcmqa's id, make an empty folder pins/"
            )
        return cast(str, pinned)

    def save(self) -> None:
        if len(self._arrangements) > self._stored or not self._path.exists():
            columns = [list(self._arrangements), list(self._arrangements.values())]
            with replacing(self._path) as temporary:
                write_parquet(pa.table(columns, schema=_ORDERS), temporary)


def _has_joined_rows(work: Workbench) -> bool:
    """Whether an earlier run has read recorded replies or responses."""
    return any(work.replies.glob("recorded-*")) or any(work.studies.glob("*.json"))


def _matched(item_id: str, shown: list[str], options: list[str], printed: str) -> str:
    """The arrangement of `options` that was published as `shown`, in which one text may have been corrected."""
    free = dict(enumerate(map(comparable, options)))
    places: list[int | None] = []
    for text in map(comparable, shown):
        places.append(next((at for at, own in free.items() if own == text), None))
        free = {at: own for at, own in free.items() if at != places[-1]}
    if len(free) > 1:
        raise StorageError(
            f"pins/ lacks the option order of item {item_id}, and the last release holds it only as corrected. "
            "Restore pins/ from a backup; or move results/ away and make an empty folder pins/, to choose anew"
        )
    return "".join(printed[min(free) if at is None else at] for at in places)
