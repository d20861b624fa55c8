"""Diagnosing: for a check that has failed, the likely cause, examples and advice. It decides nothing."""
