"""Checks for the faults of an export that leave every row valid. Each registers itself on import."""
