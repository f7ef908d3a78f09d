"""Documents as lines in reading order, each with its page and box."""

from tcmqa.readers.pages.line import Box, Line, Pages

__all__ = ["Box", "Line", "Pages"]
