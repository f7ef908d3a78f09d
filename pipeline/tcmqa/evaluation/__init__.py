"""From the corpus, replies and responses to numbers."""
