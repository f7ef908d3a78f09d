"""What is shown of a release: the report, the export and the viewer."""
