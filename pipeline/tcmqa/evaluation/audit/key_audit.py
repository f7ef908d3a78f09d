"""Rank the keys by the evidence against them, and raise alarms on files. The same code serves a run and `verify`."""

from dataclasses import dataclass, field

import numpy as np

from tcmqa.core.storage.files import digest
from tcmqa.evaluation.audit.ballots import SETS, Ballots, Printed
from tcmqa.evaluation.audit.shifts import Shift, Shifter
from tcmqa.evaluation.audit.stretches import Fit, Stretch, better_half, fit_of, has_a_say, unfit_stretches
from tcmqa.evaluation.audit.votes import FEWEST_VOICES, Votes, Weights, count_votes, weigh, with_copies_joined
from tcmqa_schemas.audit import Alarm, Suspect, Voice

# Wrong keys lower the weights and the usual agreement, so each round measures those without the last one's alarms.
_ROUNDS = 4
_TOP_SHARE = 2 / 3
_FOREIGN = "No shift makes it fit, so it may be another paper's key"


@dataclass
class KeyAudit:
    """With too few able voices it has no suspects, since nothing can be told."""

    voices: list[Voice]
    suspects: list[Suspect] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    alarmed: dict[str, set[str]] = field(default_factory=dict)  # the ids of each alarm's items, by its slice


def audit_keys(ballots: Ballots, printed: list[Printed]) -> KeyAudit:
    if not len(ballots.item_ids):
        return KeyAudit([])
    is_sound = better_half(ballots, printed)
    for _ in range(_ROUNDS):
        weights = weigh(ballots, is_sound)
        votes = count_votes(ballots, weights)
        fit = fit_of(ballots, votes, is_sound)
        stretches = unfit_stretches(ballots, printed, votes, fit)
        was_sound, is_sound = is_sound, np.ones_like(is_sound)
        for stretch in stretches:
            is_sound[stretch.items] = False
        if (is_sound == was_sound).all():
            break
    merged = with_copies_joined(ballots, is_sound)
    if (merged.voices != ballots.voices).any():
        return audit_keys(merged, printed)
    audit = KeyAudit(_voices(ballots, weights))
    if not has_a_say(votes).any():
        return audit
    audit.suspects = _suspects(ballots, votes)
    rest = fit.agrees[is_sound & has_a_say(votes)]
    for found in stretches:
        shifter = Shifter(found, votes.likelier, fit)
        shift, is_alone = shifter.fitting(found), sum(other.file is found.file for other in stretches) == 1
        stretch = shifter.extent(found, shift) if shift and is_alone else found
        verdict = _explained(shift, shifter.agreement(stretch, shift)) if shift else _FOREIGN
        audit.alarms.append(alarm := _alarm(stretch, shift, f"{_how_it_fits(stretch, fit, rest)}. {verdict}"))
        audit.alarmed[alarm.slice] = {copy.item_id for copy in stretch.file[stretch.start : stretch.stop]}
    return audit


def _voices(ballots: Ballots, weights: Weights) -> list[Voice]:
    voices = []
    for at, speaker in enumerate(ballots.speakers):
        answers, voice = int(weights.answers[at]), ballots.speakers[ballots.voices[at]].name
        accuracy = float(weights.right[at]) / answers if answers else None
        voices.append(Voice(*speaker, voice, answers, accuracy, *weights.of_kind[at].tolist()))
    return voices


def _suspects(ballots: Ballots, votes: Votes) -> list[Suspect]:
    evidence = votes.evidence.round(6)
    is_top = (evidence > 0) & (votes.agreeing >= FEWEST_VOICES) & (votes.of_rival >= _TOP_SHARE * votes.total - 1e-5)
    order = np.argsort(-evidence, kind="stable")  # ties go by item id
    columns = (order, ballots.keys[order], votes.likelier[order])
    counts = (
        column[order].tolist() for column in (evidence, votes.voices, votes.agreeing, votes.agreeing_raters, is_top)
    )
    return [
        Suspect(ballots.item_ids[at], rank, SETS[key], SETS[likelier], *counted)
        for rank, (at, key, likelier, *counted) in enumerate(zip(*columns, *counts, strict=True), 1)
    ]


def _how_it_fits(stretch: Stretch, fit: Fit, rest: np.ndarray) -> str:
    items = stretch.items
    agreement, chance = fit.agrees[items].mean(), fit.chance[items].mean()
    told = f"its key agrees with the vote on {agreement:.0%} of {len(items)} items, where chance gives {chance:.0%}"
    return f"{told} and the other items {rest.mean():.0%}" if len(rest) else told


def _alarm(stretch: Stretch, shift: Shift | None, detail: str) -> Alarm:
    first, last = stretch.file[stretch.start], stretch.file[stretch.stop - 1]
    return Alarm(
        document_id=first.document_id,
        kind="shifted" if shift else "foreign",
        detail=detail,
        slice=f"alarm={digest(first.document_id, first.page, first.line)[:8]}",
        is_whole_file=stretch.stop - stretch.start == len(stretch.file),
        first_page=first.page,
        first_line=first.line,
        last_page=last.page,
        last_line=last.line,
        shift=shift.questions or None if shift else None,
    )


def _explained(shift: Shift, agreement: float) -> str:
    distance = "1 question" if abs(shift.questions) == 1 else f"{abs(shift.questions)} questions"
    if shift.questions > 0:
        moved = f"each answer seems to be printed {distance} too late"
    elif shift.questions < 0:
        moved = f"each answer seems to be printed {distance} too early"
    elif shift.letters > 0:
        moved = "each answer seems to be one letter too late"
    else:
        moved = "each answer seems to be one letter too early"
    return f"Shifted, it agrees on {agreement:.0%}: {moved}"
