"""Measuring: what an export holds, and how it differs from an earlier one. Nothing here knows a limit."""
