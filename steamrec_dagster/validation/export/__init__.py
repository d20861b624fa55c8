"""Checks for the faults of an export that leave every row valid.

`measures` says what changed, `checks` decides whether that is too much, and `diagnoses` says why it happened.
"""
