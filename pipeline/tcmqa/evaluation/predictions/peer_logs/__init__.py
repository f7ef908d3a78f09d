"""The logs of other evaluation tools, read as those tools write them."""
