"""How often the key audit finds planted faults, on eight real models' replies, and how often it cries wolf."""

import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import DATA
from tcmqa.core.project import Project
from tcmqa.evaluation.audit.ballots import SETS, Ballots, Printed, read_ballots, read_printed
from tcmqa.evaluation.audit.key_audit import KeyAudit, audit_keys
from tcmqa.release.publication import release
from tcmqa.release.results import Results

SEEDS = 200
SINGLE_ANSWERS = np.array([1, 2, 4, 8, 16])


def real_ballots(root: Path) -> tuple[Ballots, np.ndarray]:
    """With the items' positions in the order of printing."""
    folders = sorted((DATA / "outputs" / "tcmchat" / "choice").iterdir())
    shutil.copytree(folders[0], root / "sources", dirs_exist_ok=True, copy_function=shutil.copyfile)
    (root / "tcmqa.toml").write_text("".join(f'[models.m{at}]\npath = "{path}"\n' for at, path in enumerate(folders)))
    release(Project(root))
    with Results(root) as results:
        ballots, printed = read_ballots(results.cursor()), read_printed(results.cursor())
    positions = {item_id: at for at, item_id in enumerate(ballots.item_ids)}
    return ballots, np.array(list(dict.fromkeys(positions[c.item_id] for c in printed if c.item_id in positions)))


def audited(ballots: Ballots, keys: np.ndarray, size: int, order: np.ndarray | None = None) -> KeyAudit:
    """In files of `size` items, whose keys are given in the order of printing."""
    order = np.arange(len(keys)) if order is None else order
    by_item = np.empty_like(keys)
    by_item[order] = keys
    printed = [
        Printed(f"{at // size:03}", ballots.item_ids[item], 1, at % size + 1, "ABCDE", SETS[keys[at]])
        for at, item in enumerate(order)
    ]
    return audit_keys(replace(ballots, keys=by_item), printed)


def alarm_outcomes(ballots: Ballots, order: np.ndarray, size: int, seed: int) -> Counter[str]:
    """One file's key is shifted, and one's random. Odd seeds also deal the items out anew."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(order) if seed % 2 else order
    keys = ballots.keys[order]
    outcomes = Counter(false=len(audited(ballots, keys, size, order).alarms))
    shifted, foreign = rng.choice(len(keys) // size, 2, replace=False)
    keys[shifted * size :][:size] = np.roll(keys[shifted * size :][:size], 1)
    keys[foreign * size :][:size] = rng.choice(SINGLE_ANSWERS, size)
    shifts = {int(alarm.document_id): alarm.shift for alarm in audited(ballots, keys, size, order).alarms}
    outcomes.update(shifted=int(shifted in shifts), named=int(shifts.get(shifted) == 1), foreign=int(foreign in shifts))
    outcomes["false"] += len(shifts.keys() - {shifted, foreign})
    return outcomes


def share_ranked_high(ballots: Ballots, seed: int) -> float:
    """Of 5% of the keys made wrong, the share in the first 15% of the ranking."""
    rng, keys = np.random.default_rng(seed), ballots.keys.copy()
    wrong = rng.choice(len(keys), len(keys) // 20, replace=False)
    keys[wrong] = [rng.choice(np.setdiff1d(SINGLE_ANSWERS, key)) for key in keys[wrong]]
    first = {suspect.item_id for suspect in audited(ballots, keys, len(keys)).suspects[: len(keys) * 15 // 100]}
    return float(np.mean([ballots.item_ids[at] in first for at in wrong]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ballots, order = real_ballots(Path(folder))
    print("| Items a file | Random key alarmed | Shifted key alarmed | and its shift named | Alarms on sound files |")
    print("|---|---|---|---|---|")
    for size in (25, 50, 125, 250):
        found = sum((alarm_outcomes(ballots, order, size, seed) for seed in range(SEEDS)), Counter[str]())
        shares = " | ".join(f"{found[name] / SEEDS:.1%}" for name in ("foreign", "shifted", "named"))
        print(f"| {size} | {shares} | {found['false']} |")
    share = np.mean([share_ranked_high(ballots, seed) for seed in range(SEEDS)])
    print(f"\nWith 5% of the keys made wrong, {share:.0%} of those rank in the first 15%.")


if __name__ == "__main__":
    main()
