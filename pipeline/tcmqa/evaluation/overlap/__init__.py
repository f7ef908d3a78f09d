"""Which items stand in training data."""
