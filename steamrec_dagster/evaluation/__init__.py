"""How good the lists are, and which model should make them."""
