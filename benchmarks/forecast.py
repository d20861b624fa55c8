"""Published lists beside the tuned peers, on what people went on to play in a dated log.

python -m benchmarks.forecast LOG [--at 0.8 0.85 0.9] [--trials 40]

LOG is a CSV with the columns user_id, game and date. Each contestant sees the rows before a quantile of the
dates, and should find the known games that known users started in the next 5% of the rows.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from benchmarks import peers
from benchmarks.judge import Judge, Log
from benchmarks.quality import fitted, print_table, publish
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.store import outputs, versions

HORIZON = 0.05
TUNING_QUANTILE = 0.7


def judge_at(log, quantile, path):
    """Writes the earlier rows to `path`."""
    start, end = log["date"].quantile([quantile, quantile + HORIZON], interpolation="lower")
    past = log[log["date"] < start]
    future = log.loc[log["date"].between(start, end), ["user_id", "game"]]
    known = future["user_id"].isin(past["user_id"]) & future["game"].isin(past["game"])
    past.to_csv(path, index=False)
    return Judge(Log.from_file(path), future[known], hidden=future.head(0))


def our_scores(judge, path):
    store = publish(path, "none", path.with_suffix(".store"))
    yield "steamrec", judge.score(pd.read_parquet(versions.live_lists(store).path))
    estimate = versions.live(store).metrics
    yield "its own estimate", {"NDCG@10": estimate["ndcg@10"], "Recall@10": estimate["recall@10"]}
    specs = outputs.get(store, "evaluation_report", Evaluation).specs
    for family in ("trending", "popularity"):
        yield f"{family} alone", judge.score_model(fitted(specs[family], judge))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", type=Path)
    parser.add_argument("--at", type=float, nargs="+", default=[0.8, 0.85, 0.9])
    parser.add_argument("--trials", type=int, default=40, help="for each peer")
    arguments = parser.parse_args()

    log = pd.read_csv(arguments.log, dtype={"user_id": "str", "game": "str"}, parse_dates=["date"])
    log = log.sort_values("date", kind="stable").drop_duplicates(["user_id", "game"])
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        tuning = judge_at(log, TUNING_QUANTILE, Path(folder, "tuning.csv"))
        studies = {
            name: peers.tune(peer, tuning, arguments.trials) for name, peer in peers.DATED_PEERS.items()
        }
        for number, quantile in enumerate(arguments.at):
            path = Path(folder, f"past_{number}.csv")
            judge = judge_at(log, quantile, path)
            for name, scores in our_scores(judge, path):
                results[name].append(scores)
            for name, study in studies.items():
                results[f"{name}, tuned"].append(
                    peers.score(peers.DATED_PEERS[name], study.best_trial, judge)
                )
    print_table(results, "By date")


if __name__ == "__main__":
    main()
