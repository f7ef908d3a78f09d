"""A release as files that a browser reads: written to a folder by `tcmqa site`, or made on demand for `tcmqa view`."""
