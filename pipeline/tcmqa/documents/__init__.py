"""The files under sources/, by content hash, each paired with its answer keys."""

from tcmqa.documents.catalogue import Document, catalogue

__all__ = ["Document", "catalogue"]
