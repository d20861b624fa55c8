"""What is wrong with the accounts, titles and plays that a log has gained."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.validation.export.diagnoses.hours import name_ratio
from steamrec_dagster.validation.export.measures.accounts import IDLING_HOURS, Crowd
from steamrec_dagster.validation.export.measures.comparison import Comparison
from steamrec_dagster.validation.export.measures.new_rows import NewTitles
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.export.measures.statistics import EXAMPLES, MOST, Mask, largest, share
from steamrec_dagster.validation.finding import Finding

_LEAVE_OUT = "Compare these accounts with the source, and leave them out if they are not people."


def flood(finding: Finding, comparison: Comparison, crowd: Crowd) -> Finding:
    new = comparison.new
    title = new.titles[crowd.title]
    hours = new.hours[crowd.pairs]
    if crowd.alike:
        kind = "idling" if hours.min() >= IDLING_HOURS else "near-identical"
        span = " to ".join(f"{each:,.1f}" for each in sorted({hours.min(), hours.max()}))
        cause = f"A flood of {kind} accounts has {span} hours in {title}, unlike the known users."
    elif new.has_hours and share(hours == 0) > MOST:
        cause = f"They own {title} and have not played it: a giveaway has brought them, or they are bots."
    else:
        cause = f"A launch or a giveaway of {title} has brought them, or they are bots."
    users = new.user_ids[new.user[crowd.pairs]]
    return replace(
        finding,
        cause=cause,
        advice=_LEAVE_OUT,
        user_examples=[f"user {user}" for user in users[:EXAMPLES]],
        signature=comparison.signature(users),
    )


def copied_accounts(finding: Finding, comparison: Comparison, copies: Mask) -> Finding:
    new = comparison.new
    return replace(
        finding,
        cause="Known users were exported a second time under other ids, as when two systems are joined.",
        advice="Export each user once, under the id that they had before.",
        user_examples=[f"user {new.user_ids[user]}" for user in largest(new.library_sizes, where=copies)],
        signature=comparison.signature(new.user_ids[copies]),
    )


def merged_accounts(finding: Finding, log: Snapshot, signs: dict[str, Mask]) -> Finding:
    sign, merged = next((sign, merged) for sign, merged in signs.items() if merged.any())
    return replace(
        finding,
        cause=f"{sign}: rows have lost their user id, and were filed under one.",
        advice="Restore the ids of these rows. If the account is one person's, run `steamrec accept`.",
        user_examples=[
            f"user {log.user_ids[user]}, who owns {log.library_sizes[user]:,}"
            for user in largest(log.library_sizes, where=merged)
        ],
    )


def swollen_libraries(finding: Finding, comparison: Comparison) -> Finding:
    new = comparison.new
    gains = new.per_user(comparison.gained)
    if new.has_hours and share(~new.played[comparison.gained]) > MOST:
        cause = (
            "Hardly any of the added games are played: wish lists or other unowned games are in the export."
        )
    else:
        cause = "A join has multiplied the rows, or other people's rows were filed under these ids."
    return replace(
        finding,
        cause=cause,
        advice="Compare these users with their Steam libraries, and export again.",
        user_examples=[f"user {new.user_ids[user]} gained {gains[user]:,} games" for user in largest(gains)],
        signature=comparison.signature(new.user_ids[gains > 0]),
    )


def flipped_reviews(finding: Finding, comparison: Comparison, flipped: Mask) -> Finding:
    if comparison.new.liked.all():
        cause = "No negative review is left: their column is missing."
    else:
        cause = "The column of reviews was inverted, shuffled or added."
    pairs = np.flatnonzero(comparison.kept)[flipped]
    return replace(
        finding,
        cause=cause,
        advice="Export the reviews as before.",
        user_examples=[comparison.old.describe(pair) for pair in pairs[:EXAMPLES]],
        signature=comparison.signature(pairs),
    )


def odd_titles(finding: Finding, comparison: Comparison, titles: NewTitles) -> Finding:
    new = comparison.new
    causes = {
        "Known games have come in under a second spelling.": titles.respelled,
        "The new rows have app ids for titles, or users and games swapped.": titles.ids,
        "A null stands where the title should be, as after a failed join.": titles.nulls,
    }
    cause = max(causes, key=lambda each: new.owners[causes[each]].sum())
    odd = causes[cause]
    shown = [
        f"{new.titles[title]}: owned by {new.owners[title]:,}" for title in largest(new.owners, where=odd)
    ]
    finding = replace(
        finding,
        cause=cause,
        advice="See where the new rows came from, and that their titles are written like the rest.",
        signature=comparison.signature(new.game_ids[odd]),
    )
    may_be_users = odd is titles.ids
    return replace(finding, user_examples=shown) if may_be_users else replace(finding, examples=shown)


def unusual_new_hours(
    finding: Finding, comparison: Comparison, pairs: np.ndarray, ratios: np.ndarray
) -> Finding:
    new = comparison.new
    ratio = float(np.median(ratios))
    if ratio > 1:
        cause = (
            f"The new rows come from idling accounts, or are in another unit. {name_ratio(ratio, np.log(2))}"
        )
    else:
        cause = "Their hours were divided, as if they were minutes, or the accounts are brand new."
    extremes = largest(ratios if ratio > 1 else 1 / ratios)
    return replace(
        finding,
        cause=cause,
        advice="See where the new rows came from, and that they are in hours like the rest.",
        user_examples=[
            f"{new.describe(pair)}: {new.hours[pair]:,.2f} h, usually {new.hours[pair] / times:,.1f} h"
            for pair, times in zip(pairs[extremes], ratios[extremes], strict=True)
        ],
        signature=comparison.signature(new.user_ids[new.user[pairs]].unique()),
    )


def drifted(finding: Finding, comparison: Comparison) -> Finding:
    old, new = comparison.old, comparison.new
    changed = comparison.gained.sum() + (~comparison.kept | (comparison.hours_now != old.hours)).sum()
    if comparison.joined.sum() > changed:
        cause = "The new accounts are unlike the known ones: a launch has brought another population."
    else:
        cause = "The rows of known users have changed throughout."
    examples = [
        f"the median library had {np.median(old.library_sizes):,g} games, "
        f"now {np.median(new.library_sizes):,g}"
    ]
    if old.played.any() and new.played.any():
        examples.append(
            f"the median play had {np.median(old.play_hours):,g} h, now {np.median(new.play_hours):,g} h"
        )
    return replace(
        finding,
        cause=cause,
        advice="Find out what changed in how the log is collected, and allow for it in the evaluation.",
        examples=examples,
    )
