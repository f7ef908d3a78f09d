"""Whether the keys and the items are sound, by what models and raters answer."""
