"""Decision recognition: single-choice items made from open-label cases."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from tcmqa.core.config.settings import Recognition
from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, Workbench, stage
from tcmqa.core.storage.files import digest, stat_signature
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.text.letters import LETTERS
from tcmqa.corpus.distinct import distinct_items, every_item_has_a_source
from tcmqa.corpus.distractors import draw_distractors
from tcmqa.corpus.embeddings import embed, encoder_revision
from tcmqa.corpus.identity import identify_choice
from tcmqa.corpus.synonyms import matching_rules, read_label_file
from tcmqa.errors import UsageError
from tcmqa.formats import Rules
from tcmqa.formats.registry import question_of
from tcmqa.inference.hub import local_folder, model_files
from tcmqa_schemas.corpus import Alias, Item, ItemSource, Rejection
from tcmqa_schemas.tables import as_records


@dataclass(frozen=True)
class Labels:
    listed: list[str]
    rules: Rules
    encoder_files: str | None  # changes with a local encoder


@Observed
def labels(project: Project) -> Labels | None:
    settings = project.config.recognition
    rows = read_label_file(project, "recognition.vocabulary", settings.vocabulary) if settings.vocabulary else []
    if not settings.tasks:
        return None
    folder = local_folder(project, settings.encoder)
    files = stat_signature(model_files(folder), folder) if folder else None
    return Labels([row[0] for row in rows], matching_rules(project), files)


@stage(
    reads=[distinct_items],
    config=["recognition"],
    files=[labels],
    tables=[Item, ItemSource, Alias, Rejection],
    checks=[every_item_has_a_source],
)
def recognition_items(
    work: Workbench, distinct_items: Built, recognition: Recognition, labels: Labels | None
) -> Output:
    """One row per single-choice item built from an open-label case. Empty unless [recognition] names a task."""
    if not labels:
        return Output()
    revision = encoder_revision(work, recognition)
    outcomes: dict[str, Item | str] = {}
    for task in recognition.tasks:
        members = as_records(Item, distinct_items.table(Item).filter(pc.field("task") == task))
        cases = [case for case in members if case.format == "open_label" and case.status == "kept"]
        if not cases:
            raise UsageError(f'tcmqa.toml: recognition.tasks names "{task}", but that is no open-label task here')
        outcomes |= _build_task(work, cases, recognition, labels)
    places, rejections = [], []
    for place in distinct_items.rows(ItemSource):
        outcome = outcomes.get(place.item_id)
        if isinstance(outcome, Item):
            places.append(_place_of(outcome, place))
        elif outcome:
            rejections.append(
                Rejection(
                    place.document_id, place.page, place.line, outcome, place.item_id, "recognition", spans=place.spans
                )
            )
    items = [item for item in outcomes.values() if isinstance(item, Item)]
    aliases = [Alias(item.item_id, item.item_id, LETTERS[: len(item.options)]) for item in items]
    return Output({Item: items, ItemSource: places, Alias: aliases, Rejection: rejections}, {"encoder": revision})


def _build_task(work: Workbench, cases: list[Item], settings: Recognition, labels: Labels) -> dict[str, Item | str]:
    """For each case's id: its item, or why it has none."""
    golds = [json.loads(case.answer) for case in cases]
    vocabulary = sorted({*labels.listed, *(label for gold in golds for label in gold)})
    vectors = embed(work, settings, vocabulary)
    positions = {label: at for at, label in enumerate(vocabulary)}
    outcomes: dict[str, Item | str] = {}
    for case, gold in zip(cases, golds, strict=True):
        rng = np.random.default_rng([settings.seed, int(case.item_id, 16)])
        wrong = draw_distractors(gold, vocabulary, vectors @ vectors[positions[gold[0]]], settings, labels.rules, rng)
        if len(wrong) < settings.distractors:
            outcomes[case.item_id] = (
                f"only {len(wrong)} fit distractors for {gold[0]}, of {settings.distractors} needed"
            )
        else:
            options = [[gold[0], *wrong][at] for at in rng.permutation(len(wrong) + 1)]
            outcomes[case.item_id] = _choice_item(case, options, gold[0])
    return outcomes


def _choice_item(case: Item, options: list[str], right: str) -> Item:
    question = f"{case.question}\n下列哪一项是本案的{question_of('', case.hints).asks_for or '答案'}？"
    return replace(
        case,
        # The order is part of the id: another seed may draw the same options, and must not inherit their letters.
        item_id=digest(identify_choice(question, options)),
        task=f"{case.task}_recognition",
        format="single_choice",
        question=question,
        options=options,
        answer=LETTERS[options.index(right)],
        hints=None,
        hard=False,
        derived_from=case.item_id,
    )


def _place_of(item: Item, of_its_case: ItemSource) -> ItemSource:
    return replace(
        of_its_case,
        item_id=item.item_id,
        task=item.task,
        extractor="recognition",
        source_id=None,
        option_order=LETTERS[: len(item.options)],
        printed_answer=item.answer,
    )
