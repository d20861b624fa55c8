"""What the commands do and print. `cli` imports these late, so that it starts at once."""
