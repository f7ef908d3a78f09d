"""The stages, as they follow from what the report reads, in the three phases of a run."""

from tcmqa.corpus.all_items import corpus
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.web.report.report_pages import report

STAGES = report.lineage()
CORPUS_STAGES = corpus.lineage()
PUBLISHING_STAGES = [stage for stage in STAGES if stage not in predictions.lineage()]
