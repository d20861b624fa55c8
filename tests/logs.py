"""What may become of a log from one night to the next."""

import pandas as pd


def grown(log):
    """Twenty users have each started a game."""
    plays = log[log["action"] == "play"]
    hit = plays["game"].value_counts().index[1]
    users = log["user_id"][~log["user_id"].isin(log["user_id"][log["game"] == hit])].unique()[:20]
    rows = [(user, hit, *row, 0) for user in users for row in [("purchase", 1.0), ("play", 3.0)]]
    return pd.concat([log, pd.DataFrame(rows, columns=log.columns)], ignore_index=True)


def cut_short(log):
    return log[: len(log) // 2]
