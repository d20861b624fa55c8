"""Everything that outlives a run."""
