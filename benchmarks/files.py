"""The real logs and the catalogue, as they are named in the data folder."""

LOG = "steam-200k.csv"
CATALOG = "steam-store-games.csv"
DATED_LOG = "amazon-video-games.csv"
