"""A release as a dataset folder, which is also a project that gives the same scores."""

from tcmqa.web.export.folder import export_release

__all__ = ["export_release"]
