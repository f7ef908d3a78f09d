"""Each model's reply to each item, asked of an engine or read from recorded files."""

from tcmqa.predictions.running import predict, stale_models
from tcmqa.predictions.stored import predictions

__all__ = ["predict", "predictions", "stale_models"]
