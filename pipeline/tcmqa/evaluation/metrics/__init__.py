"""Every published number, each defined by the rows that it is computed from."""
