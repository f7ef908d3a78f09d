"""Ways to ask a model, behind one interface."""
