"""Whether the users that something befell were picked by id, file order or size.

People do not leave or hide their playtime in order of id. Each test gives the chance of what it found
among users picked at random, multiplied by the number of places where it looked (Bonferroni).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import MAJORITY, TOLERATED_COUNT, Mask, share

SIGNIFICANCE = 1e-6
MIN_AT_AN_END = 3
"""Fewer users make a pattern where there is only one place to look, such as the end of the file."""
MIN_TAIL_SHARE = 0.01
SHARD_COUNTS = (*range(2, 65), 100, 128, 256)


@dataclass(frozen=True)
class Pattern:
    description: str
    users: np.ndarray
    """The positions of the users who form it."""


def find_pattern(log: Snapshot, affected: Mask, among: Mask) -> Pattern | None:
    """The first pattern that the `affected` users form `among` a set of users, if there is one."""
    hit = affected[among]
    if hit.sum() < MIN_AT_AN_END or hit.all():
        return None
    for description, members, places in _candidates(log, hit, among):
        fewest = MIN_AT_AN_END if places == 1 else TOLERATED_COUNT + 1
        if len(members) >= fewest and places * share(hit) ** len(members) < SIGNIFICANCE:
            return Pattern(description.format(len(members)), np.flatnonzero(among)[members])
    return None


def cut_to_one_size(comparison: Comparison, lost: Mask) -> bool:
    """Whether most libraries that shrank are now exactly as large as the largest, as after a page size."""
    old = comparison.old
    stayed = comparison.user_now >= 0
    sizes = comparison.new.library_sizes[comparison.user_now]
    shrunk = stayed & (sizes < old.library_sizes) & (old.per_user(lost) > 0)
    at_largest = shrunk & (sizes == sizes[stayed].max(initial=0))
    return bool(at_largest.sum() >= MIN_AT_AN_END and share(at_largest, shrunk) > MAJORITY)


def _candidates(log: Snapshot, hit: Mask, among: Mask) -> Iterator[tuple[str, np.ndarray, int]]:
    """Sets of users who were all hit, each with its description and the number of places searched for it."""
    ids = log.user_ids[among]
    sizes = log.library_sizes[among]
    yield "the {:,} with the largest libraries", np.flatnonzero(sizes > sizes[~hit].max()), 1

    by_id = ids.argsort()
    by_id = by_id[np.argsort(ids.str.len().to_numpy()[by_id], kind="stable")]  # 9 comes before 10.
    yield "{:,} with neighbouring ids", _longest_run(hit, by_id), len(hit)

    if log.user_order is not None:
        by_file = ids.get_indexer(pd.Index(log.user_order, dtype="str"))
        by_file = by_file[by_file >= 0]
        yield "{:,} who stood next to each other in the last export", _longest_run(hit, by_file), len(hit)
        last = by_file[len(by_file) - np.argmin(hit[by_file][::-1]) :]
        if share(sizes[last], log.library_sizes) > MIN_TAIL_SHARE:
            yield "{:,} who stood at the end of the last export", last, 1

    places = sum(SHARD_COUNTS)
    yield "all whose id ends in one character", _whole_group(hit, ids.str[-1].factorize()[0]), places
    if ids.str.fullmatch("[0-9]{1,18}").all():
        numbers = ids.astype("int64").to_numpy()
        for shards in SHARD_COUNTS:
            yield (
                f"all with one remainder of the id over {shards}",
                _whole_group(hit, numbers % shards),
                places,
            )


def _longest_run(hit: Mask, order: np.ndarray) -> np.ndarray:
    starts, ends = np.flatnonzero(np.diff(hit[order], prepend=False, append=False)).reshape(-1, 2).T
    if not len(starts):
        return starts
    longest = np.argmax(ends - starts)
    return order[starts[longest] : ends[longest]]


def _whole_group(hit: Mask, groups: np.ndarray) -> np.ndarray:
    """The members of the largest group in which everybody was hit."""
    sizes = np.bincount(groups)
    whole = np.where(np.bincount(groups[hit], minlength=len(sizes)) == sizes, sizes, 0)
    return np.flatnonzero(groups == whole.argmax()) if whole.any() else np.empty(0, int)
