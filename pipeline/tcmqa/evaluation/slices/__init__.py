"""Sets of scored items beyond those of `scored_set`: the maintainer's own, and those that depend on models."""
