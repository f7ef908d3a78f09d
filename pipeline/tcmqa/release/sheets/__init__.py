"""What an item was made from, as boxes on the picture of its page or as marks in the lines of its file."""

from tcmqa.release.sheets.sheet import Box, Mark, Sheet, ShownLine
from tcmqa.release.sheets.sheet_maker import Sheets

__all__ = ["Box", "Mark", "Sheet", "Sheets", "ShownLine"]
