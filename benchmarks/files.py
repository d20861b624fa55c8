"""The real log and its catalogue, as they are named in the data folder."""

LOG, CATALOG = "steam-200k.csv", "steam-store-games.csv"
