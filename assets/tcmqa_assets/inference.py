"""One partition of replies per model."""

import dagster as dg

from tcmqa.models.entries import require_model
from tcmqa.predictions import predict
from tcmqa_assets.corpus import distinct_items, recognition_items
from tcmqa_assets.metadata import shown
from tcmqa_assets.resources import ProjectResource

MODELS = dg.DynamicPartitionsDefinition(name="models")
POOL = "models"


class Asking(dg.Config):
    force: bool = False  # ask again for replies that are stored
    ask_again: list[str] = []  # noqa: RUF012  # or only for these kinds of them: empty, refused, too_long


@dg.asset(group_name="inference", deps=[distinct_items, recognition_items], partitions_def=MODELS, pool=POOL)
def predictions(context: dg.AssetExecutionContext, config: Asking, project: ProjectResource) -> dg.MaterializeResult:
    """One row per reply of this model. Stored replies are never asked for twice, unless the run config says so."""
    with project.opened(context) as opened:
        require_model(opened, context.partition_key)
        result = predict(opened, context.partition_key, config.force, tuple(config.ask_again))
        facts = {"asked": result.asked, "missing": result.stage.facts["missing"], "partial_run": bool(opened.limit)}
        return shown(result.stage, "predictions", "protocol item_id output finish", **facts)
