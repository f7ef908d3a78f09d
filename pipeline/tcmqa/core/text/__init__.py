"""Text as people save it, and as we compare it."""
