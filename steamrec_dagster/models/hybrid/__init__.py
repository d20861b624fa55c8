"""A two-stage recommender: a first stage shortlists games, and a neural network re-ranks them."""
