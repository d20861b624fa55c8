"""Removing users from all that a store holds. The caller holds the store's lock.

The ids are written down first and every step can be repeated, so whoever next takes the lock finishes an
erasure that was killed. Readers meanwhile find every file whole.
"""

import io
import re
from dataclasses import replace

import pandas as pd

from steamrec_dagster.data import parquet
from steamrec_dagster.data.indexes import index_games
from steamrec_dagster.store import anchor, erased, files, lists, publishing, runs, versions, weights
from steamrec_dagster.store.erased import PLACEHOLDER, without_users
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.state import Decision
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, USER_ORDER, WEIGHTS, Version
from steamrec_dagster.validation.finding import Finding

SHORTEST_DISTINCTIVE_ID = 6


class Mentions:
    """Finds some users' ids in text."""

    def __init__(self, users: list[str]) -> None:
        ids = sorted(users, key=len, reverse=True)
        short = [user for user in ids if len(user) < SHORTEST_DISTINCTIVE_ID]
        self._anywhere = _whole_words([re.escape(user) for user in ids])
        # In prose, 20 is a figure unless it follows the word "user".
        self._in_prose = _whole_words(
            [f"(?<=[Uu]ser ){re.escape(user)}" if user in short else re.escape(user) for user in ids]
        )

    def in_example(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def in_prose(self, text: str) -> bool:
        return bool(self._in_prose.search(text))

    def redact(self, prose: str) -> str:
        return self._in_prose.sub(PLACEHOLDER, prose)


def erase(store: Store, users: list[str]) -> set[str]:
    """Returns those of the users whom a version held. The others are kept out of later exports too."""
    erased.save(store, erased.read(store).with_users(users))
    return finish(store) & set(users)


def finish(store: Store) -> set[str]:
    from steamrec_dagster.alerts.outbox import redact_outbox

    record = erased.read(store)
    users = record.unfinished
    mentions = Mentions(users)
    for cache in ("assets", "parsed"):
        files.remove(store.root / cache)
    found = _erase_from_versions(store, users, mentions)
    _erase_from_anchor(store, users)
    _erase_from_runs(store, mentions)
    redact_outbox(store, mentions.redact)

    state = versions.current_state(store)
    decisions = [replace(each, note=mentions.redact(each.note)) for each in state.decisions]
    decision = Decision("erase", now(), "", f"Users erased: {len(users):,}.")
    store.save_state(replace(state, decisions=decisions).after_erase().after_decision(decision))
    erased.save(store, replace(record, unfinished=[]))
    return found


def _erase_from_versions(store: Store, users: list[str], mentions: Mentions) -> set[str]:
    found: set[str] = set()
    cleaned = set()
    live = versions.live_name(store)
    for version in versions.kept(store):
        try:
            found |= _erase_from_version(store, version, users, mentions, is_live=version.name == live)
        except Damaged:
            if version.name == live:
                raise
        else:
            cleaned.add(version.name)
    publishing.remove_all_but(store, cleaned)  # What cannot be read cannot be cleaned.
    files.remove_partial_writes(store.root)
    return found


def _erase_from_version(
    store: Store, version: Version, users: list[str], mentions: Mentions, *, is_live: bool
) -> set[str]:
    version = replace(version, findings=_redact_findings(version.findings, mentions))
    interactions = versions.read_interactions(store, version)
    found = set(users) & set(interactions["user_id"].cat.categories)
    if not found and not version.superseded:
        versions.save_manifest(store, version)
        return found

    interactions = without_users(interactions, users)
    games = _recount(versions.read_games(store, version), interactions)
    their_lists = lists.read(io.BytesIO(versions.read_file(store, version, LISTS))).to_pandas()
    other_lists = without_users(their_lists, users)
    contents = {
        LISTS: lists.to_parquet(other_lists, version.name, synthetic=version.origin.synthetic),
        INTERACTIONS: parquet.to_parquet(interactions),
        GAMES: parquet.to_parquet(games),
    }
    if (user_order := versions.read_user_order(store, version)) is not None:
        contents[USER_ORDER] = parquet.to_parquet(without_users(user_order, users))

    # The weights were learnt from these users, so they go too, and the model is fitted again when needed.
    folder = versions.folder_of(store, version)
    version = replace(
        version,
        users=interactions["user_id"].nunique(),
        games=int(games["in_log"].sum()),
        checksums={name: files.checksum(content) for name, content in contents.items()},
        superseded={name: files.checksum(files.read(folder / name)) for name in contents},
    )
    versions.save_manifest(store, version)
    if is_live:
        publishing.commit(store, contents[LISTS])
    for name, content in contents.items():
        files.write(folder / name, content)
    files.remove(folder / WEIGHTS)
    files.remove(folder / weights.REFITTED)
    versions.save_manifest(store, replace(version, superseded={}))
    return found


def _recount(games: pd.DataFrame, interactions: pd.DataFrame) -> pd.DataFrame:
    """A game that nobody owns any more moves behind the log's games."""
    counts = index_games(interactions).set_index("game_id")[["owners", "players"]]
    counts = counts.reindex(games["game_id"], fill_value=0).set_axis(games.index)
    games = games.assign(
        owners=counts["owners"],
        players=counts["players"],
        in_log=games["game_id"].isin(interactions["game_id"].cat.categories),
    )
    return games.sort_values("in_log", ascending=False, kind="stable", ignore_index=True)


def _erase_from_anchor(store: Store, users: list[str]) -> None:
    found = anchor.read(store)
    if found is None:
        files.remove(store.root / "anchor")
        return
    interactions = without_users(found.interactions, users)
    anchor.save(store, anchor.Anchor(found.number, interactions, _recount(found.games, interactions)))


def _erase_from_runs(store: Store, mentions: Mentions) -> None:
    for path in runs.damaged(store):
        files.remove(path.parent)
    for run in list(runs.recent(store)):
        run.findings = _redact_findings(run.findings, mentions)
        run.errors = {asset: mentions.redact(error) for asset, error in run.errors.items()}
        runs.save(store, run)
        report = runs.report_of(store, run)
        if report.exists() and mentions.in_prose(files.read(report).decode()):
            files.remove(report)


def _redact_findings(findings: dict[str, list[Finding]], mentions: Mentions) -> dict[str, list[Finding]]:
    def redacted(finding: Finding) -> Finding:
        return replace(
            finding,
            examples=[each for each in finding.examples if not mentions.in_prose(each)],
            user_examples=[each for each in finding.user_examples if not mentions.in_example(each)],
            summary=mentions.redact(finding.summary),
            cause=mentions.redact(finding.cause),
        )

    return {asset: [redacted(finding) for finding in found] for asset, found in findings.items()}


def _whole_words(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)")
