"""The stages, as they follow from what the report reads, in the three phases of a run."""

from tcmqa.corpus.whole import corpus
from tcmqa.evaluation.predictions.stored import predictions
from tcmqa.web.report.writing import report

STAGES = report.lineage()
CORPUS_STAGES = corpus.lineage()
PUBLISHING_STAGES = [stage for stage in STAGES if stage not in predictions.lineage()]
