"""Releases: one DuckDB file with every table, published by moving a pointer."""
