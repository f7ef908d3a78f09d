"""Per-item scores of each model, and the hard subsets that follow from them."""

from tcmqa.scoring.hard import hard_subsets
from tcmqa.scoring.results import ModelResult, model_results

__all__ = ["ModelResult", "hard_subsets", "model_results"]
