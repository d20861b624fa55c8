"""A small synthetic log and its catalogue. Every title, studio and user is invented."""

from pathlib import Path

LOG = Path(__file__).with_name("log.csv")
CATALOG = Path(__file__).with_name("catalog.csv")
