"""Published lists beside the tuned peers, on games that were held out before anyone saw the log.

python -m benchmarks.quality DATA_FOLDER [--seeds 0 1 2] [--parts]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd
from optuna.trial import FixedTrial

from benchmarks import peers, repairs
from benchmarks.files import CATALOG
from benchmarks.judge import DEPTH, Judge, Log
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.models.registry import build_model
from steamrec_dagster.store import outputs, versions
from steamrec_dagster.store.root import Store

TUNING_SEED = 100
SMALL_HEAD = 600


def publish(log, catalog, store):
    settings = {"STEAMREC_STORE": str(store), "STEAMREC_TOP_K": str(DEPTH), "STEAMREC_CATALOG": str(catalog)}
    command = [Path(sys.executable).with_name("steamrec"), "run", log]
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return Store(store)


def contest(judge, data, tuned, folder, *, parts):
    """Each contestant's name and scores."""
    log = judge.write(folder / "train.csv")
    for name, catalog in [("without a catalogue", "none"), ("with the catalogue", data / CATALOG)]:
        store = publish(log, catalog, folder / name)
        yield f"steamrec, {name}", judge.score(pd.read_parquet(versions.live_lists(store).path))
    for name, study in tuned.items():
        yield f"{name}, tuned", peers.score(peers.PEERS[name], study.best_trial, judge)
    yield "irspack EDLAE, best known", peers.score(peers.edlae, FixedTrial(peers.BEST_EDLAE), judge)

    estimate = versions.live(store).metrics
    for name, prefix in [("its own estimate", ""), ("its own estimate of popularity", "popularity ")]:
        yield name, {"NDCG@10": estimate[f"{prefix}ndcg@10"], "Recall@10": estimate[f"{prefix}recall@10"]}
    specs = outputs.get(store, "evaluation_report", Evaluation).specs
    for family, spec in specs.items():
        if family not in ("hybrid", "trending"):
            yield f"{family} alone", judge.score_model(fitted(spec, judge))
    if parts:
        yield from ablations(specs, judge)


def fitted(spec, judge, changes=None, **settings):
    return build_model(spec.family, spec.parameters | (changes or {})).fit(judge.train.training(**settings))


def ablations(specs, judge):
    """What each part of the hybrid, the size of the head and each repair of the textbook is worth."""
    hybrid = fitted(specs["hybrid"], judge)
    yield "hybrid", judge.score_model(hybrid)
    for group in dict.fromkeys(
        name.split(".")[0] for name in hybrid.feature_names if not name.startswith("shortlist")
    ):
        without = fitted(specs["hybrid"], judge, {"features": {"without": [group]}})
        yield f"hybrid without {group}", judge.score_model(without)
    hybrid.reranker = None
    yield "hybrid without its network", judge.score_model(hybrid)
    for family in ("hybrid", "ease"):
        model = fitted(specs[family], judge, max_head_games=SMALL_HEAD)
        yield f"{family} with a head of {SMALL_HEAD}", judge.score_model(model)
    for name, options in repairs.VARIANTS.items():
        yield name, repairs.score(judge, **options)


def print_table(results, heading):
    """`results` has each contestant's scores in each round, which `heading` names."""
    print(f"| Lists | NDCG@10 | {heading} | Recall@10 |\n|---|---|---|---|")
    for name, rows in results.items():
        scores = pd.DataFrame(rows)
        rounds = ", ".join(f"{value:.3f}" for value in scores["NDCG@10"])
        print(f"| {name} | {scores['NDCG@10'].mean():.4f} | {rounds} | {scores['Recall@10'].mean():.3f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with steam-200k.csv and steam-store-games.csv")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--trials", type=int, default=40, help="for each peer")
    parser.add_argument("--parts", action="store_true", help="also what each part and each repair is worth")
    arguments = parser.parse_args()

    log = Log.read(arguments.data)
    results = defaultdict(list)
    tuning = Judge.of(log, TUNING_SEED)
    tuned = {name: peers.tune(peer, tuning, arguments.trials) for name, peer in peers.PEERS.items()}
    for name, study in tuned.items():
        print(name, study.best_params, file=sys.stderr)
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            for name, scores in contest(
                Judge.of(log, seed), arguments.data, tuned, Path(folder), parts=arguments.parts
            ):
                print(f"seed {seed}: {name}: {scores['NDCG@10']:.4f}", file=sys.stderr)
                results[name].append(scores)

    print_table(results, "By seed")


if __name__ == "__main__":
    main()
