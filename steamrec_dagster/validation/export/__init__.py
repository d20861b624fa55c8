"""Checks for the faults of an export that leave every row valid. `suite` lists them."""
