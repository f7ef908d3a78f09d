"""Who chose what on the scored choice items, and where those are printed, as arrays. Answers are sets of letters,
numbered as bit masks."""

from dataclasses import dataclass
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.text.letters import LETTERS
from tcmqa.inference.model_names import comparable_name

SETS = ["".join(letter for at, letter in enumerate(LETTERS) if mask >> at & 1) for mask in range(1 << len(LETTERS))]
_ITEMS = f"""
    SELECT item_id, answer, also_right, chance, len(options) AS width FROM {ITEMS}
    WHERE scored AND len(options) > 0 ORDER BY 1
"""
# The unions give an older release the columns that it lacks.
_CHOICES = f"""
    SELECT model AS speaker, protocol, item_id, coalesce(
        if(json_extract_string(settings, 'reading') = 'first_token', first_token, NULL), majority_answer, reading
    ) AS answer
    FROM (FROM scores UNION ALL BY NAME SELECT NULL::TEXT AS majority_answer WHERE false)
    JOIN signatures USING (model, protocol)
    UNION ALL SELECT practitioner, '{STUDY_PROTOCOL}', item_id, answer FROM responses
"""
_MODELS = """
    SELECT model, name, series FROM (FROM models UNION ALL BY NAME SELECT NULL::TEXT AS series WHERE false)
    WHERE model IS NOT NULL ORDER BY model
"""
_PRINTED = """
    SELECT document_id, item_id, page, line, option_order, answer
    FROM item_sources JOIN items USING (item_id) WHERE len(options) > 0 AND derived_from IS NULL
    ORDER BY document_id, page, line, number, source_id, item_id
"""


class Speaker(NamedTuple):
    name: str
    protocol: str

    @property
    def is_rater(self) -> bool:
        return self.protocol == STUDY_PROTOCOL


class Printed(NamedTuple):
    """A copy of an item, scored or not, since a shifted key runs through them all."""

    document_id: str
    item_id: str
    page: int
    line: int
    option_order: str
    key: str


@dataclass(frozen=True)
class Ballots:
    item_ids: list[str]
    keys: np.ndarray  # by item
    chances: np.ndarray
    widths: np.ndarray  # how many options
    speakers: list[Speaker]
    voices: np.ndarray  # by speaker: the first of those that are variants of one model
    # One entry for each readable answer:
    items: np.ndarray
    by: np.ndarray
    answers: np.ndarray  # one that is as right as the key counts as the key
    also_right: np.ndarray | int = 0  # by item

    @property
    def is_multi(self) -> np.ndarray:
        return np.asarray(self.keys & (self.keys - 1) > 0)


def read_ballots(db: duckdb.DuckDBPyConnection) -> Ballots:
    """`db` has a release's tables."""
    items, choices = (db.sql(query).to_arrow_table() for query in (_ITEMS, _CHOICES))
    positions = pc.index_in(choices["item_id"], items["item_id"].combine_chunks())
    answers = _masks(choices["answer"])
    is_vote = positions.is_valid().to_numpy() & (answers > 0)
    labels = pc.binary_join_element_wise(choices["speaker"], choices["protocol"], "\n").filter(is_vote)
    distinct = labels.unique().sort()
    speakers = [Speaker(*label.rsplit("\n", 1)) for label in distinct.to_pylist()]
    keys, also_right = _masks(items["answer"]), _masks(items["also_right"])
    voted_on, answers = positions.filter(is_vote).to_numpy().astype(np.int64), answers[is_vote]
    is_also_right = (answers & also_right[voted_on] > 0) & (answers & (answers - 1) == 0)
    return Ballots(
        item_ids=items["item_id"].to_pylist(),
        keys=keys,
        chances=items["chance"].to_numpy(),
        widths=items["width"].to_numpy(),
        speakers=speakers,
        voices=_voices(speakers, db.sql(_MODELS).fetchall()),
        items=voted_on,
        by=pc.index_in(labels, distinct).to_numpy().astype(np.int64),
        answers=np.where(is_also_right, keys[voted_on], answers),
        also_right=also_right,
    )


def read_printed(db: duckdb.DuckDBPyConnection) -> list[Printed]:
    """File by file, in the order of printing."""
    return list(map(Printed._make, db.sql(_PRINTED).fetchall()))


def _masks(letters: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.fill_null(pc.index_in(letters, pa.array(SETS)), 0).to_numpy().astype(np.int64))


def _voices(speakers: list[Speaker], models: list[tuple[str, str | None, str | None]]) -> np.ndarray:
    """A model's protocols, revisions, quantisations, adapters and checkpoints share its mistakes."""
    traits = {
        key: {("key", key), ("name", name and comparable_name(name)), ("series", series)}
        for key, name, series in models
    }
    voices, first_with = np.arange(len(speakers)), dict[tuple[str, str | None], int]()
    for at, speaker in enumerate(speakers):
        for trait in () if speaker.is_rater else traits[speaker.name]:
            if trait[1]:
                voices = joined(voices, at, first_with.setdefault(trait, at))
    return voices


def joined(voices: np.ndarray, one: int, other: int) -> np.ndarray:
    """With the voices of these two speakers as one."""
    first, second = sorted((voices[one], voices[other]))
    return np.where(voices == second, first, voices)
