"""Practitioners' responses, from files and from studies, and the set of items that is scored."""
