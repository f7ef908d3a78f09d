"""The three jobs of a run. They are apart so that one failed model stops neither the others nor the release."""

from collections.abc import Sequence

import dagster as dg

from tcmqa.core.stage import Stage
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.graph import CORPUS_STAGES, PUBLISHING_STAGES
from tcmqa_assets.inputs import OBSERVED
from tcmqa_schemas.corpus import DocumentOutcome, Item, ItemSource, Rejection
from tcmqa_schemas.results import LeaderboardRow, ModelOutcome, PublishedNumber
from tcmqa_schemas.tables import TableRow

PUBLISHED_TABLES: dict[dg.AssetKey, type[TableRow]] = {
    dg.AssetKey(["published", record.table_name]): record
    for record in (LeaderboardRow, PublishedNumber, ModelOutcome, Item, ItemSource, Rejection, DocumentOutcome)
}


def _selection(stages: Sequence[Stage], *more: dg.AssetKey) -> dg.AssetSelection:
    observed = [file.name for stage in stages for file in stage.files if file in OBSERVED]
    return dg.AssetSelection.assets(*observed, *(stage.name for stage in stages), *more)


build_corpus = dg.define_asset_job(
    "build_corpus",
    _selection(CORPUS_STAGES),
    description="Sources to distinct items",
    executor_def=dg.in_process_executor,
)
ask_model = dg.define_asset_job("ask_model", _selection([predictions]), description="One model's replies")
publish_results = dg.define_asset_job(
    "publish_results",
    _selection(PUBLISHING_STAGES, *PUBLISHED_TABLES),
    description="Scores, release and report, with no inference",
    executor_def=dg.in_process_executor,
)
