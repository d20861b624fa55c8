"""The Python interface, which the command line uses too. It never imports Dagster."""
