"""Question banks: one record per row."""
