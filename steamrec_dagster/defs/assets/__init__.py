"""The graph, by subject."""
