"""Documents as lines in reading order, each with its page and box."""

from tcmqa.pages.line import Box, Line, Pages
from tcmqa.pages.reading import page_summary, pages, read_document

__all__ = ["Box", "Line", "Pages", "page_summary", "pages", "read_document"]
