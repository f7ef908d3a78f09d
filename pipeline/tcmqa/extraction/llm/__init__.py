"""The extractor that asks a model, and keeps only what it can find in the document."""

from tcmqa.extraction.llm.extractor import LlmExtractor

__all__ = ["LlmExtractor"]
