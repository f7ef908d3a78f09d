"""Practitioners' responses, from files and from studies, and the set of items that is scored."""

from tcmqa.responses.collecting import responses
from tcmqa.responses.scored_set import scored_set

__all__ = ["responses", "scored_set"]
