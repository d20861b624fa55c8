"""Removing users from all that a store holds. The caller holds the store's lock.

The ids are written down first and every step can be repeated, so whoever next takes the lock finishes an
erasure that was killed. Readers meanwhile find every file whole.
"""

import io
import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from steamrec_dagster.data import parquet
from steamrec_dagster.data.indexes import index_games
from steamrec_dagster.store import anchor, erased, files, lists, publishing, runs, versions, weights
from steamrec_dagster.store.erased import PLACEHOLDER, without_users
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.state import Decision, Result
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, USER_ORDER, WEIGHTS, Version
from steamrec_dagster.validation.finding import Finding

Redact = Callable[[str], str]


def erase(store: Store, users: list[str]) -> set[str]:
    """Returns those of the users whom a version held. The others are kept out of later exports too."""
    erased.save(store, erased.read(store).with_users(users))
    return finish(store) & set(users)


def finish(store: Store) -> set[str]:
    from steamrec_dagster.alerts.outbox import redact_outbox

    record = erased.read(store)
    users = record.unfinished
    redact = _redactor(users)
    for cache in ("assets", "parsed"):
        files.remove(store.root / cache)
    found = _erase_from_versions(store, users, redact)
    _erase_from_anchor(store, users)
    _erase_from_runs(store, redact)
    redact_outbox(store, redact)

    state = versions.current_state(store)
    decisions = [replace(each, note=redact(each.note)) for each in state.decisions]
    decision = Decision("erase", now(), "", f"Users erased: {len(users):,}.")
    # The baseline has changed, so a log that was blocked may now pass.
    results: dict[str, Result] = {
        key: result for key, result in state.results.items() if result == "published"
    }
    store.save_state(replace(state, decisions=decisions, results=results).after_decision(decision))
    erased.save(store, replace(record, unfinished=[]))
    return found


def _erase_from_versions(store: Store, users: list[str], redact: Redact) -> set[str]:
    found: set[str] = set()
    cleaned = set()
    live = versions.live_name(store)
    for version in versions.kept(store):
        try:
            found |= _erase_from_version(store, version, users, redact, is_live=version.name == live)
        except Damaged:
            if version.name == live:
                raise
        else:
            cleaned.add(version.name)
    publishing.remove_all_but(store, cleaned)  # What cannot be read cannot be cleaned.
    files.remove_partial_writes(store.root)
    return found


def _erase_from_version(
    store: Store, version: Version, users: list[str], redact: Redact, *, is_live: bool
) -> set[str]:
    version = replace(version, findings=_redact_findings(version.findings, redact))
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


def _erase_from_runs(store: Store, redact: Redact) -> None:
    for path in runs.damaged(store):
        files.remove(path.parent)
    for run in list(runs.recent(store)):
        run.findings = _redact_findings(run.findings, redact)
        run.errors = {asset: redact(error) for asset, error in run.errors.items()}
        runs.save(store, run)
        report = runs.report_of(store, run)
        if report.exists() and _names_anyone(files.read(report).decode(), redact):
            files.remove(report)


def _redact_findings(findings: dict[str, list[Finding]], redact: Redact) -> dict[str, list[Finding]]:
    def redacted(finding: Finding) -> Finding:
        return replace(
            finding,
            examples=[each for each in finding.examples if not _names_anyone(each, redact)],
            user_examples=[each for each in finding.user_examples if not _names_anyone(each, redact)],
            summary=redact(finding.summary),
            cause=redact(finding.cause),
        )

    return {asset: [redacted(finding) for finding in found] for asset, found in findings.items()}


def _names_anyone(text: str, redact: Redact) -> bool:
    return redact(text) != text


def _redactor(users: list[str]) -> Redact:
    longest_first = sorted(users, key=len, reverse=True)
    any_id = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    return lambda text: any_id.sub(PLACEHOLDER, text)
