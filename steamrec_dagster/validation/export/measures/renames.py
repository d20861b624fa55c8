"""A title was renamed if it has vanished, and its owners hold a new title in its place."""

import numpy as np
from scipy import sparse

from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import MOST, largest

MAX_CANDIDATES = 200
"""Only the most owned of the vanished titles are traced, so that no library costs its square."""
MIN_SHARED_OWNERS = 2


def find_renames(old: Snapshot, new: Snapshot, user_now: np.ndarray, title_now: np.ndarray) -> dict[int, int]:
    """For each renamed title, by its old position, its new position."""
    vanished = largest(old.owners, MAX_CANDIDATES, where=title_now < 0)
    appeared = np.setdiff1d(np.arange(len(new.titles)), title_now)
    if not len(vanished) or not len(appeared):
        return {}

    stayed = np.flatnonzero(user_now >= 0)
    old_owners, old_hours = _columns(old, stayed, vanished)
    new_owners, new_hours = _columns(new, user_now[stayed], appeared)
    overlap = (old_owners.T @ new_owners).tocoo()
    if not overlap.nnz:
        return {}
    olds, news, shared = overlap.row, overlap.col, overlap.data
    old_counts = old_owners.sum(axis=0)[olds]
    jaccard = shared / (old_counts + new_owners.sum(axis=0)[news] - shared)
    hours_before = (old_hours.T @ new_owners)[olds, news]
    hours_after = (old_owners.T @ new_hours)[olds, news]
    # A new name may draw new owners, so only the old ones count: they hold it, with the hours that they had.
    carried_over = (shared >= MOST * old_counts) & (hours_after >= MOST * hours_before)
    matches = np.flatnonzero(carried_over & (shared >= MIN_SHARED_OWNERS))
    # The parts of a bundle have the same owners, and only their hours tell them apart.
    hours_gap = np.abs(hours_after - hours_before) / (hours_after + hours_before + 1)

    renames: dict[int, int] = {}
    taken = set()
    for match in matches[np.argsort((hours_gap - jaccard)[matches], kind="stable")]:
        before = int(vanished[olds[match]])
        after = int(appeared[news[match]])
        if before not in renames and after not in taken:
            renames[before] = after
            taken.add(after)
    return renames


def _columns(log: Snapshot, users: np.ndarray, titles: np.ndarray) -> tuple[sparse.csr_array, ...]:
    """Who of these users owns which of these titles, and their hours, both as (users, titles)."""
    pairs = np.isin(log.game, titles)
    cells = (log.user[pairs], log.game[pairs])
    shape = (len(log.user_ids), len(log.titles))
    owned = sparse.csr_array((np.ones(pairs.sum()), cells), shape)
    hours = sparse.csr_array((log.hours[pairs], cells), shape)
    return owned[users][:, titles], hours[users][:, titles]
