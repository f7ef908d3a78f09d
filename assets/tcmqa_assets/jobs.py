"""The three jobs of a run. They are apart so that one failed model stops neither the others nor the release."""

import dagster as dg

from tcmqa_assets import corpus, inference, publishing

build_corpus = dg.define_asset_job(
    "build_corpus", corpus.ASSETS, description="Sources to distinct items", executor_def=dg.in_process_executor
)
ask_model = dg.define_asset_job("ask_model", [inference.predictions], description="One model's replies")
publish_results = dg.define_asset_job(
    "publish_results",
    publishing.ASSETS,
    description="Scores, release and report, with no inference",
    executor_def=dg.in_process_executor,
)
