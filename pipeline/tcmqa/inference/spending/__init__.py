"""What asking costs: counted, written down as it happens, and held to a budget."""
