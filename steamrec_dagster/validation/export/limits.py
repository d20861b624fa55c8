"""How far an export may stray before a check fails."""

from pydantic import BaseModel, Field

DEFAULT_LOST_SHARE = 0.015
DEFAULT_FALLEN_SHARE = 0.005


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
        DEFAULT_LOST_SHARE,
        ge=0,
        le=1,
        description="Share of owned games that may go between two logs for no ordinary reason.",
    )
    max_private_share: float = Field(
        0.08,
        ge=0,
        le=1,
        description="Share of the active users that may leave at once, if they are scattered.",
    )
    max_title_loss: float = Field(
        0.25, ge=0, le=1, description="Share of its owners that a top title may lose beyond the others."
    )
    max_fallen_share: float = Field(
        DEFAULT_FALLEN_SHARE,
        ge=0,
        le=1,
        description="Share of plays, or of all hours, by which hours may fall.",
    )
    max_hiding_share: float = Field(
        0.04,
        ge=0,
        le=1,
        description="Share of the players that may hide their playtime at once, if scattered.",
    )
    max_hours_growth: float = Field(
        1.8, ge=1, description="Factor by which the hours of the median play may grow."
    )
    max_leap_share: float = Field(
        0.01, ge=0, le=1, description="Share of plays whose hours may leap, or grow by one ratio or one step."
    )
    max_library_growth: float = Field(
        1.75, ge=1, description="Factor by which the libraries of known users may grow."
    )
    max_flood_share: float = Field(
        0.005,
        ge=0,
        description="New look-alike or copied accounts that may arrive, as a share of the known users.",
    )
    max_gradual_loss: float = Field(
        0.1, ge=0, le=1, description="Share of users, games or plays that may go over many logs unremarked."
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

    @property
    def private_limit(self) -> float:
        """Whoever has tightened or loosened the limit on all losses means it for lost users too."""
        if self.max_lost_share < DEFAULT_LOST_SHARE:
            return min(self.max_lost_share, self.max_private_share)
        if self.max_lost_share > DEFAULT_LOST_SHARE:
            return max(self.max_lost_share, self.max_private_share)
        return self.max_private_share

    @property
    def hiding_limit(self) -> float:
        """The same for fallen hours and hidden playtime."""
        if self.max_fallen_share < DEFAULT_FALLEN_SHARE:
            return min(self.max_fallen_share, self.max_hiding_share)
        if self.max_fallen_share > DEFAULT_FALLEN_SHARE:
            return max(self.max_fallen_share, self.max_hiding_share)
        return self.max_hiding_share

    def covers_lost(self, share: float) -> bool:
        """A loss that follows a pattern blocks at any size, unless the limit was raised to cover it."""
        return self.max_lost_share > DEFAULT_LOST_SHARE and share <= self.max_lost_share

    def covers_fallen(self, share: float) -> bool:
        return self.max_fallen_share > DEFAULT_FALLEN_SHARE and share <= self.max_fallen_share
