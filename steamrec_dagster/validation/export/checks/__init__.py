"""Deciding: each check holds a measurement against a limit. Importing a module registers its checks."""
