"""Source files as lines and rows, each with its place."""
