"""Per-item scores of each model, and the hard subsets that follow from them."""
