"""Recorded models, joined and scored without a release, which is ten times as quick."""

import json
from dataclasses import dataclass, field

from support import configure
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.evaluation.scores.per_item import ITEM_COLUMNS, score_predictions
from tcmqa.formats import Rules
from tcmqa_schemas.corpus import Item, Problem
from tcmqa_schemas.results import Prediction


@dataclass
class Scored:
    failure: str | None = None
    missing: int = 0
    replies: list = field(default_factory=list)
    scores: list = field(default_factory=list)
    problems: list = field(default_factory=list)
    setups: dict = field(default_factory=dict)

    @property
    def accuracy(self):
        assert not self.failure
        return sum(score["accuracy"] for score in self.scores) / len(self.scores)

    @property
    def kinds(self):
        return sorted({problem.kind for problem in self.problems})

    def distinct(self, column):
        return sorted({reply[column] for reply in self.replies})


def scored(root, path, protocols=("tcmqa",), settings=""):
    """`settings` follow the model's entry."""
    configure(root, f"[models.m]\npath = {json.dumps(path)}\nprotocols = {json.dumps(protocols)}\n{settings}")
    project = Project(root)
    built = predictions(project, "m")
    if "failure" in built.facts:
        return Scored(built.facts["failure"])
    replies, items = built.table(Prediction), corpus(project).table(Item, *ITEM_COLUMNS)
    scores = score_predictions(replies, items, Rules(), project.config.protocols).to_pylist()
    return Scored(None, built.facts["missing"], replies.to_pylist(), scores, built.rows(Problem), built.facts["setups"])
