"""Doubt a release: trace a number, verify them all, compare releases, review items."""
