"""Which of an item's repeats each recorded row is, and how many the item should have."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from tcmqa.corpus.lookup import Found
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.recorded_runs import RecordedFile

_MOST_REPEATS = 1024


class Repeats(NamedTuple):
    """For each row of a file."""

    numbers: Sequence[int | None]  # from 0; None for a row that takes its item's next free place
    counts: Sequence[int]


def repeats_of(files: list[RecordedFile], logs: list[list[RecordedFile]]) -> dict[str, Repeats]:
    """By file name."""
    repeats = _of_tables([file for file in files if not file.tool])
    for log in logs:
        repeats |= _of_a_log(log)
    for name, found in repeats.items():
        if (most := max(found.counts)) > _MOST_REPEATS:
            raise ModelError(f"{name} has {most} samples of an item, over the limit of {_MOST_REPEATS}")
    return repeats


def _of_a_log(log: list[RecordedFile]) -> dict[str, Repeats]:
    """Where the tool does not say, as many as its usual item has. One with more is in the task's data twice."""
    rows = Counter(item.item_id for file in log for item in file.items if isinstance(item, Found))
    usual = median_low(rows.values()) if rows else 1
    return {
        file.name: Repeats(file.column("sample"), [count or usual for count in file.column("samples")]) for file in log
    }


def _of_tables(files: list[RecordedFile]) -> dict[str, Repeats]:
    """The numbers in `sample` are taken in their order, over all the files, so they may start anywhere."""
    repeats = {file.name: Repeats([None] * len(file.items), [1] * len(file.items)) for file in files}
    numbered = [file for file in files if file.first("sample") is not None]
    if not any(file.first("samples") for file in numbered) and not _numbers_repeats(numbered):
        return repeats
    given = {pair for file in numbered for pair in zip(file.column("protocol"), file.column("sample"), strict=True)}
    places: dict[str | None, dict[int, int]] = defaultdict(dict)  # by the protocol that a row names
    for protocol, number in sorted((pair for pair in given if pair[1] is not None), key=lambda pair: pair[1]):
        places[protocol][number] = len(places[protocol])
    for file in numbered:
        rows = list(zip(*map(file.column, ("protocol", "sample", "samples")), strict=True))
        repeats[file.name] = Repeats(
            [places[protocol].get(number) for protocol, number, _ in rows],
            [count or (1 if number is None else len(places[protocol])) for protocol, number, count in rows],
        )
    return repeats


def _numbers_repeats(files: list[RecordedFile]) -> bool:
    """A column named `sample` may also count the file's rows or items, or be the same in all."""
    pairs = {
        (item.item_id, number)
        for file in files
        for item, number in zip(file.items, file.column("sample"), strict=True)
        if isinstance(item, Found) and number is not None
    }
    per_item, per_number = Counter(item_id for item_id, _ in pairs), Counter(number for _, number in pairs)
    if len(per_number) < 2 or (len(per_number) == len(pairs) and len(per_item) > 1):
        return False
    lowest = min(per_number)
    is_repeated = [per_item[item_id] > 1 for item_id, number in pairs if number > lowest]
    return 2 * sum(is_repeated) >= len(is_repeated)
