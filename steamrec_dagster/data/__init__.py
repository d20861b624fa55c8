"""From validated rows to what models learn from."""
