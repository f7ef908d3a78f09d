"""Task formats. Choice items are built in; every other format is a `Format`, ours or a user's."""

from tcmqa.formats.format_types import Format, Question, Rules, Score

__all__ = ["Format", "Question", "Rules", "Score"]
