"""Plain functions from data to findings."""
