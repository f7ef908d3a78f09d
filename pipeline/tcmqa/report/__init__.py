"""The static report of a release."""

from tcmqa.report.writing import publish_report, report_folder, write_report

__all__ = ["publish_report", "report_folder", "write_report"]
