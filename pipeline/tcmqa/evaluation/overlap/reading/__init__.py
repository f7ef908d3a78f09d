"""Training files as a stream of records."""
