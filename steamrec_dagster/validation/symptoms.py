"""One cause gives one finding: a failure that a blocking one explains is skipped."""

from dataclasses import replace

from steamrec_dagster.validation.finding import Finding

_LOSSES = ("users_kept", "titles_kept", "libraries_kept")
_HOURS = ("hours_kept", "modest_hours", "precise_hours", "ordinary_new_hours", "newcomers_play")
_ACCOUNTS = ("no_account_flood", "no_repeated_accounts")
_GENERAL = (
    "drift",
    "no_gradual_loss",
    "plays_match_purchases",
    "varied_accounts",
    "no_filler_hours",
    *_LOSSES,
)

SYMPTOMS: dict[str, tuple[str, ...]] = {
    "columns_in_place": (*_LOSSES, *_HOURS, *_ACCOUNTS, "no_merged_account", "sound_new_titles"),
    "has_rows": ("quarantined_share",),
    "plausible_hours": (*_HOURS, "quarantined_share", "no_account_flood"),
    "quarantined_share": ("has_plays", *_LOSSES, *_HOURS, "label_skew"),
    "days_complete": (*_LOSSES, "hours_kept"),
    "has_plays": (*_LOSSES, *_HOURS, "label_skew"),
    "readable_titles": ("titles_kept", "sound_new_titles"),
    "no_merged_account": (*_LOSSES, "hours_kept"),
    "users_kept": ("titles_kept", "libraries_kept", "sound_new_titles", "no_account_flood"),
    "libraries_kept": ("titles_kept", *_HOURS, *_ACCOUNTS),
    "titles_kept": ("sound_new_titles", "hours_kept", "modest_hours"),
    "hours_kept": ("modest_hours", "precise_hours", "newcomers_play", "label_skew"),
    "modest_hours": ("precise_hours", "label_skew", "ordinary_new_hours"),
    "precise_hours": ("label_skew", "ordinary_new_hours"),
    "no_repeated_accounts": ("no_account_flood",),
    "ordinary_new_hours": ("no_account_flood",),
    "sound_new_titles": ("no_account_flood",),
    "no_account_flood": ("newcomers_play",),
    "modest_libraries": (),
}
"""For each check, the others that its faults also trip. A cause stands above its symptoms.

Every check that is listed also explains the warnings of the checks in `_GENERAL`.
"""


def skip_symptoms(findings: list[Finding]) -> list[Finding]:
    """Marks as skipped each failure that a blocking or accepted one explains.

    A symptom that was not accepted along with its cause is another fault, and still blocks.
    """
    findings = list(findings)
    for name, symptoms in SYMPTOMS.items():
        cause = next((each for each in findings if each.name == name and not each.passed), None)
        if cause is None or not (cause.blocks or cause.accepted):
            continue
        for position, finding in enumerate(findings):
            if finding.blocks:
                explained = cause.blocks and finding.name in symptoms
            else:  # The textbook's labels are skewed whatever the export does.
                explained = finding.name in {*symptoms, *_GENERAL} - {name, "label_skew"}
            if explained and not finding.passed:
                summary = f"Not judged, because the fault that {name} found may be what fails this check too."
                findings[position] = replace(
                    finding, passed=True, skipped=True, explained_by=name, summary=summary
                )
    return findings
