"""One file per family of recommender, behind the interface in `base`."""
