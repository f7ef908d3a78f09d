"""Records from documents and question banks."""

from tcmqa.extraction.stage import extracted_records

__all__ = ["extracted_records"]
