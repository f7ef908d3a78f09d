"""The report, served with a page behind every number and every item."""

from tcmqa.web.viewer.routes import create_viewer

__all__ = ["create_viewer"]
