"""Plots, and the page that tells the story of a run."""
