"""The files under sources/, by content hash, each paired with its answer keys."""
