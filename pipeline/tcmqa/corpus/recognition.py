"""Decision recognition: single-choice items made from open-label cases. And the corpus, which holds both."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.corpus.distinct import ALIASES, ITEMS, distinct_items
from tcmqa.corpus.distractors import draw_distractors
from tcmqa.corpus.embedding import embed, encoder_revision
from tcmqa.corpus.identity import identify_choice
from tcmqa.corpus.synonyms import matching_rules, read_label_file
from tcmqa.corpus.validation import REJECTIONS
from tcmqa.errors import UsageError
from tcmqa.formats.registry import question_of
from tcmqa.project import Project, step
from tcmqa.storage.files import digest
from tcmqa.storage.stages import Output, Stage
from tcmqa.text.letters import LETTERS

_TABLES = ("items", "item_sources", "aliases")


@step
def recognition_items(project: Project) -> Stage:
    distinct, settings, rules = distinct_items(project), project.config.recognition, matching_rules(project)
    listed = read_label_file(project, "recognition.vocabulary", settings.vocabulary) if settings.vocabulary else []
    inputs = {
        "items": distinct.fingerprint,
        "settings": settings.model_dump(),
        "encoder": encoder_revision(project) if settings.tasks else None,
        "labels": digest(listed, rules.synonyms, rules.tau),
    }

    def build() -> Output:
        sources = distinct.table("item_sources")
        items: list[dict[str, Any]] = []
        unfit: dict[str, str] = {}
        for task in settings.tasks:
            cases = distinct.table("items").filter(pc.field("task") == task).to_pylist()
            cases = [case for case in cases if case["format"] == "open_label" and case["status"] == "kept"]
            if not cases:
                raise UsageError(f'tcmqa.toml: recognition.tasks names "{task}", but that is no open-label task here')
            items += _build_task(project, cases, [row[0] for row in listed], unfit)
        return _output(items, unfit, sources)

    return project.stage("recognition_items", inputs, build)


def _build_task(
    project: Project, cases: list[dict[str, Any]], listed: list[str], unfit: dict[str, str]
) -> list[dict[str, Any]]:
    settings = project.config.recognition
    golds = [json.loads(case["answer"]) for case in cases]
    vocabulary = sorted({*listed, *(label for gold in golds for label in gold)})
    vectors = embed(project, vocabulary)
    positions = {label: at for at, label in enumerate(vocabulary)}
    items = []
    for case, gold in zip(cases, golds, strict=True):
        rng = np.random.default_rng([settings.seed, int(case["item_id"], 16)])
        wrong = draw_distractors(
            gold, vocabulary, vectors @ vectors[positions[gold[0]]], settings, matching_rules(project), rng
        )
        if len(wrong) < settings.distractors:
            unfit[case["item_id"]] = (
                f"only {len(wrong)} fit distractors for {gold[0]}, of {settings.distractors} needed"
            )
            continue
        options = [[gold[0], *wrong][at] for at in rng.permutation(len(wrong) + 1)]
        question = f"{case['question']}\n下列哪一项是本案的{question_of('', case['hints']).asks_for or '答案'}？"
        choice = {"question": question, "options": options, "answer": LETTERS[options.index(gold[0])], "hints": None}
        # The order is part of the id: another seed may draw the same options, and must not inherit their letters.
        names = {"item_id": digest(identify_choice(question, options)), "derived_from": case["item_id"], "hard": False}
        items.append(case | choice | names | {"task": f"{case['task']}_recognition", "format": "single_choice"})
    return items


def _output(items: list[dict[str, Any]], unfit: dict[str, str], sources: pa.Table) -> Output:
    by_case = {item["derived_from"]: item for item in items}
    places, rejections = [], []
    for place in sources.filter(pc.is_in(sources["item_id"], pa.array([*by_case, *unfit], pa.string()))).to_pylist():
        if item := by_case.get(place["item_id"]):
            derived = {"item_id": item["item_id"], "task": item["task"], "extractor": "recognition", "source_id": None}
            places.append(
                place | derived | {"option_order": LETTERS[: len(item["options"])], "printed_answer": item["answer"]}
            )
        else:
            rejections.append(
                place
                | {
                    "stage": "recognition",
                    "source_id": None,
                    "reason": unfit[place["item_id"]],
                    "text": place["item_id"],
                }
            )
    aliases = [
        {"alias_id": i["item_id"], "item_id": i["item_id"], "option_order": LETTERS[: len(i["options"])]} for i in items
    ]
    return Output(
        {
            "items": pa.Table.from_pylist(items, ITEMS),
            "item_sources": pa.Table.from_pylist(places, sources.schema),
            "aliases": pa.Table.from_pylist(aliases, ALIASES),
            "rejections": pa.Table.from_pylist(rejections, REJECTIONS),
        }
    )


@step
def corpus(project: Project) -> Stage:
    """Every item that models are asked: tables `items` (by id), `item_sources` and `aliases`."""
    distinct, derived = distinct_items(project), recognition_items(project)
    if not derived.counts["items"]:
        return distinct

    def build() -> Output:
        tables = {name: pa.concat_tables([distinct.table(name), derived.table(name)]) for name in _TABLES}
        return Output(tables | {"items": tables["items"].sort_by("item_id")})

    return project.stage("corpus", {"distinct": distinct.fingerprint, "derived": derived.fingerprint}, build)
