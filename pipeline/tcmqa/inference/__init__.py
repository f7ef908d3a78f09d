"""Engines, model entries and their pins, and the store of replies."""
