"""Studies of generated items, answered by simulated practitioners."""

import shlex

from typer.testing import CliRunner

from support import bank, configure, items
from tcmqa.cli import app
from tcmqa.core.project import Project
from tcmqa.evaluation.study_pool import study_pool
from tcmqa.study.database import opened
from tcmqa.study.desk import Desk, Entered
from tcmqa.study.domains import DOMAINS
from tcmqa.study.sample import create_study


def make_study(root, rows=None, block_size=4, raters=3, size=None):
    bank(root, rows or items(8))
    configure(root, f"[study]\nblock_size = {block_size}\nraters = {raters}")
    create_study(Project(root), "main", study_pool(Project(root), None, False), size, None)
    return root / "studies" / "main.sqlite"


def tcmqa(line):
    """A command line as typed, run in this process. Returns what it printed, and raises its errors."""
    program, *words = shlex.split(line)
    assert program == "tcmqa"
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def desk_of(db, name):
    return Desk(db, db.execute("SELECT practitioner_id FROM practitioners WHERE name = ?", (name,)).fetchone()[0])


def work(study, name, most=1000, flag=()):
    """Answer someone's items, each otherwise than the last, and flag those in `flag`. Returns their ids."""
    done = []
    with opened(study) as db:
        desk = desk_of(db, name)
        while len(done) < most and (item := desk.open_item()):
            desk.show(item)
            if item.item_id in flag:
                desk.flag(item, Entered())
            else:
                assert desk.answer(item, Entered(["A"], [list(DOMAINS)[item.position % 10]], "3")) == []
            done.append(item.item_id)
    return done


def everyone_works(study):
    with opened(study) as db:
        names = [row["name"] for row in db.execute("SELECT name FROM practitioners WHERE code_hash IS NOT NULL")]
    for name in names:
        work(study, name)
