"""Each model's reply to each item, asked of an engine or read from recorded files."""
