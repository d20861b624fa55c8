"""How far an export may stray before a check fails."""

from pydantic import BaseModel, Field

ANCHOR_VERSIONS = 40
"""The anchor, an older log than the baseline, is replaced once it is this many versions old."""


class ExportLimits(BaseModel):
    min_played_share: float = Field(
        0.01, ge=0, le=1, description="Least share of owned games that have been played."
    )
    max_plausible_hours: float = Field(
        20_000, gt=0, description="Hours in one game that at most one play in 200 may exceed."
    )
    max_garbled_share: float = Field(
        0.5,
        ge=0,
        le=1,
        description="Share of the titles with special characters that may be garbled. Fewer only warn.",
    )
    max_lost_share: float = Field(
        0.015, ge=0, le=1, description="Share of users, or of owned games, that may go between two logs."
    )
    max_title_loss: float = Field(
        0.25, ge=0, le=1, description="Share of its owners that a top title may lose beyond the others."
    )
    max_fallen_share: float = Field(
        0.005, ge=0, le=1, description="Share of plays, or of all hours, by which hours may fall."
    )
    max_hours_growth: float = Field(
        1.8, ge=1, description="Factor by which the hours of the median play may grow."
    )
    max_leap_share: float = Field(
        0.01, ge=0, le=1, description="Share of plays whose hours may leap as if their unit had changed."
    )
    max_library_growth: float = Field(
        1.75, ge=1, description="Factor by which the libraries of known users may grow."
    )
    max_flood_share: float = Field(
        0.005,
        ge=0,
        description="New look-alike accounts that may push one title, as a share of the known users.",
    )
    max_hours_drift: float = Field(
        0.7, gt=0, description="Wasserstein distance by which log hours may drift; 0.7 is a doubling."
    )
    max_library_drift: float = Field(
        0.5, gt=0, description="Wasserstein distance by which log library sizes may drift."
    )
    max_popularity_drift: float = Field(
        0.25, gt=0, le=1, description="Jensen-Shannon distance by which the popularity of games may drift."
    )
