"""One timed job in a process of its own: `python -m benchmarks.jobs NAME ARGUMENT...`.

Imports and set-up are not timed. The last line printed is the seconds and a note, as JSON.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from benchmarks import validators


def timed(job, repeats=1):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def validate(library, log, out):
    job = getattr(validators, library)()
    seconds, bad = timed(lambda: job(Path(log), Path(out)))
    return seconds, f"{bad:,} bad rows"


def closed_form(library, data):
    import numpy as np

    from benchmarks.judge import Judge, Log

    judge = Judge.of(Log.read(Path(data)), seed=0)
    log, everyone = judge.train, np.arange(len(judge.train.interactions))
    if library == "steamrec":
        from steamrec_dagster.models.ease import Ease
        from steamrec_dagster.models.ranking import top_k

        seconds, games = timed(lambda: top_k(Ease().fit(log.training()), log.interactions, 20).games, 7)
    else:
        from optuna.trial import FixedTrial

        from benchmarks import peers

        best = FixedTrial(peers.BEST_EDLAE)
        seconds, games = timed(lambda: peers.recommend(peers.edlae, best, log.interactions, everyone, 20), 7)
    return seconds, f"NDCG@10 {judge.score(log.lists(everyone, np.array(games)))['NDCG@10']:.3f}"


def tuning(library, data):
    """Both tune on one hold-out of the log, and are scored on three others."""
    from benchmarks.judge import Judge, Log

    log = Log.read(Path(data))
    judges = [Judge.of(log, seed) for seed in range(3)]
    if library == "steamrec":
        from steamrec_dagster.evaluation.tuning import tune
        from steamrec_dagster.models.base import TrainingData
        from steamrec_dagster.models.ease import Ease
        from steamrec_dagster.settings import PipelineConfig

        train, holdout = Judge.hold_out(log, 100)
        seconds, best = timed(
            lambda: tune(Ease(), TrainingData(train, log.catalog, PipelineConfig()), holdout)
        )
        scores = [judge.score_model(Ease(best.model.config).fit(judge.train.training())) for judge in judges]
        trials = len(best.trials)
    else:
        from benchmarks import peers

        held_out, trials = Judge.of(log, 100), 18
        seconds, study = timed(lambda: peers.tune(peers.edlae, held_out, trials))
        scores = [peers.score(peers.edlae, study.best_trial, judge) for judge in judges]
    return seconds, f"{trials} trials, NDCG@10 {statistics.mean(each['NDCG@10'] for each in scores):.3f}"


def newcomer(store):
    from steamrec_dagster import load

    live = load(store)
    titles = live.recommend(k=100)["game"].tolist()
    libraries = iter(titles[at::20] for at in range(20))
    return timed(lambda: live.recommend(games=next(libraries)), 20)[0], "five titles"


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
