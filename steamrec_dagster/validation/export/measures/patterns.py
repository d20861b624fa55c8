"""Whether the users that something befell were picked by id, file order or size.

People do not leave or hide their playtime in order of id. Each test gives the chance of what it found
among users picked at random, multiplied by the number of places where it looked (Bonferroni).
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import TOLERATED_COUNT, Mask, share

SIGNIFICANCE = 1e-6
MIN_LARGEST_LIBRARIES = 3
SHARD_COUNTS = (*range(2, 65), 100, 128, 256)


def find_pattern(log: Snapshot, affected: Mask, among: Mask) -> str | None:
    """Words for the pattern that the `affected` users follow `among` a set of users, if there is one."""
    hit = affected[among]
    if hit.sum() < MIN_LARGEST_LIBRARIES or hit.all():
        return None
    ids = log.user_ids[among]
    if count := _largest_libraries(hit, log.library_sizes[among]):
        return f"the {count:,} with the largest libraries"
    if hit.sum() <= TOLERATED_COUNT:
        return None

    lengths = ids.str.len().to_numpy()
    by_id = ids.argsort()
    by_id = by_id[np.argsort(lengths[by_id], kind="stable")]  # 9 comes before 10.
    if count := _longest_run(hit[by_id]):
        return f"a block of {count:,} or more neighbouring ids"
    if log.user_order is not None:
        by_file = ids.get_indexer(pd.Index(log.user_order, dtype="str"))
        if count := _longest_run(hit[by_file[by_file >= 0]]):
            return f"a block of {count:,} or more neighbours in the earlier file"
    for kind, groups in _id_groups(ids):
        if _whole_group(hit, groups):
            return f"all those with one {kind}"
    return None


def cut_to_one_size(comparison: Comparison, lost: Mask) -> bool:
    """Whether most libraries that shrank are now exactly as large as the largest, as after a page size."""
    old = comparison.old
    stayed = comparison.user_now >= 0
    sizes = comparison.new.library_sizes[comparison.user_now]
    shrunk = stayed & (sizes < old.library_sizes) & (old.per_user(lost) > 0)
    at_largest = shrunk & (sizes == sizes[stayed].max(initial=0))
    return bool(at_largest.sum() >= MIN_LARGEST_LIBRARIES and share(at_largest, shrunk) > 1 / 2)


def _is_significant(hit: Mask, count: int, places: int) -> bool:
    return places * share(hit) ** count < SIGNIFICANCE


def _largest_libraries(hit: Mask, sizes: np.ndarray) -> int:
    count = int((sizes > sizes[~hit].max()).sum())
    return count if count >= MIN_LARGEST_LIBRARIES and _is_significant(hit, count, places=1) else 0


def _longest_run(hit: Mask) -> int:
    edges = np.flatnonzero(np.diff(hit, prepend=False, append=False))
    length = int((edges[1::2] - edges[::2]).max(initial=0))
    return length if length > TOLERATED_COUNT and _is_significant(hit, length, places=len(hit)) else 0


def _whole_group(hit: Mask, groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    size = int(sizes[np.bincount(groups[hit], minlength=len(sizes)) == sizes].max(initial=0))
    return size > TOLERATED_COUNT and _is_significant(hit, size, places=len(sizes) * len(SHARD_COUNTS))


def _id_groups(ids: pd.Index) -> Iterator[tuple[str, np.ndarray]]:
    """The ways in which exports are commonly sharded, each as a group number for every id."""
    yield "last character of the id", ids.str[-1].factorize()[0]
    if ids.str.fullmatch("[0-9]{1,18}").all():
        numbers = ids.astype("int64").to_numpy()
        for shards in SHARD_COUNTS:
            yield f"remainder of the id over {shards}", numbers % shards
