"""Telling people: what to say, when to say it, and getting it delivered."""
