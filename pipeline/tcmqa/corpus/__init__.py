"""From records to distinct items: the schema filter, de-duplication, corrections and derived items."""
