"""Records from documents and question banks."""
