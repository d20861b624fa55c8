"""Whether plays have piled up on round hours, or on one value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from steamrec_dagster.validation.export.measures.statistics import share

ROUNDING_MARGIN = 0.1
"""One value that is a whole number raises the share of whole hours too. Rounding raises it by more."""


@dataclass(frozen=True)
class PileUp:
    share: float
    hours: float | None
    """The one value, or None where the plays moved onto whole hours of any length."""


def measure_pile_up(before: np.ndarray, after: np.ndarray) -> PileUp:
    """The largest rise in the share of plays at one value, or at whole hours."""
    rises = _shares_by_value(after).sub(_shares_by_value(before), fill_value=0)
    on_whole_hours = share(after % 1 == 0) - share(before % 1 == 0)
    if on_whole_hours >= rises.max() + ROUNDING_MARGIN:
        return PileUp(on_whole_hours, None)
    return PileUp(max(on_whole_hours, rises.max()), rises.index[int(rises.argmax())])


def _shares_by_value(hours: np.ndarray) -> pd.Series:
    return pd.Series(hours.round(1)).value_counts(normalize=True, sort=False)
