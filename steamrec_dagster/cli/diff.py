"""`steamrec diff`."""

from dataclasses import asdict

from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.diff import Change, ListsDiff, ModelDiff, Mover, Turnover, compare
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.versions import Version

SHOWN_SCORES = ("ndcg@10", "recall@10")

Rows = list[tuple[str, str]]


def show_diff(old_name: str | None, new_name: str | None, *, as_json: bool) -> None:
    store = open_store(load_settings())
    diff = compare(store, *_chosen(store, old_name, new_name))
    if as_json:
        screen.print_json(asdict(diff))
        return
    rows = [
        ("Versions", f"{diff.old} → {diff.new}"),
        ("Users", _turnover(diff.data.users)),
        ("Games", _turnover(diff.data.games)),
        ("Hours", _turnover(diff.data.hours)),
        *_model_rows(diff.model),
        *_list_rows(diff.lists),
    ]
    screen.table([(screen.text(label, "dim"), value) for label, value in rows])


def _chosen(store: Store, old_name: str | None, new_name: str | None) -> tuple[Version, Version]:
    new = versions.named(store, new_name) if new_name else versions.live(store)
    if new is None:
        raise SteamrecError(f"Nothing is published in {store} yet. Use `steamrec run` first.")
    old_name = old_name or new.previous
    if old_name is None:
        raise SteamrecError(f"Version {new.name} has no earlier one to compare with.")
    return versions.named(store, old_name), new


def _turnover(counts: Turnover) -> str:
    return f"{counts.old:,.0f} → {counts.new:,.0f} ({counts.gained:,.0f} gained, {counts.lost:,.0f} lost)"


def _model_rows(model: ModelDiff) -> Rows:
    family = model.family
    rows = [("Model", family.new if family.old == family.new else f"{family.old} → {family.new}")]
    rows += [
        ("Parameter", f"{name}: {change.old} → {change.new}") for name, change in model.parameters.items()
    ]
    rows += [("Setting", f"{name}: {change.old} → {change.new}") for name, change in model.settings.items()]
    return rows + [
        ("Score", f"{name}: {_scores(change)}")
        for name, change in model.scores.items()
        if name in SHOWN_SCORES
    ]


def _scores(change: Change) -> str:
    return " → ".join("none" if score is None else f"{score:.3f}" for score in (change.old, change.new))


def _list_rows(lists: ListsDiff) -> Rows:
    if not lists.users_compared:
        return [("Lists", "No user has a list in both versions.")]
    summary = (
        f"Of the {lists.users_compared:,} users in both versions, {lists.first_game_changed:.1%} have a new "
        f"first game. {lists.places_changed:.1%} of their top-ten places changed."
    )
    rose = [("Rose", _mover(mover)) for mover in lists.rose]
    fell = [("Fell", _mover(mover)) for mover in lists.fell]
    return [("Lists", summary), *rose, *fell]


def _mover(mover: Mover) -> str:
    return f"{mover.game}: in {mover.old:,} → {mover.new:,} top tens"
