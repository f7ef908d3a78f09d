"""Charts as SVG with real text, laid out for a given width and language. They know nothing of releases.

A run draws each figure six times, for three languages on a phone and a laptop, which takes matplotlib seconds.
"""
