"""The filters on a list, as arguments and as settings."""

from numbers import Real
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from steamrec_dagster.errors import SteamrecError

SEPARATOR = ";"  # Titles and tags may hold commas.


def split_values(text: str) -> list[str]:
    return [part.strip() for part in text.split(SEPARATOR) if part.strip()]


def _none_if_blank(value: Any) -> Any:
    """An empty field of a form is not given."""
    return None if isinstance(value, str) and not value else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Real) else value


Blank = BeforeValidator(_none_if_blank)
OneOrSeveral = BeforeValidator(_as_list)
Text = Annotated[str, Field(min_length=0)]  # With a constraint, pydantic refuses text that is not Unicode.


class _Ranges(BaseModel):
    min_price: Annotated[float | None, Blank] = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="List no game that costs less. 0.01 leaves out free games.",
    )
    max_price: Annotated[float | None, Blank] = Field(
        None, ge=0, allow_inf_nan=False, description="List no game that costs more."
    )
    min_year: Annotated[int | None, Blank] = Field(
        None, ge=0, le=9999, description="List no game from before this year."
    )
    max_year: Annotated[int | None, Blank] = Field(
        None, ge=0, le=9999, description="List no game from after this year."
    )

    @field_validator("max_price", "max_year")
    @classmethod
    def _not_below_the_minimum(cls, highest: float | None, info: ValidationInfo) -> float | None:
        minimum = str(info.field_name).replace("max", "min")
        if highest is not None and highest < (info.data.get(minimum) or 0):
            raise ValueError(f"it is below {minimum}")
        return highest


class FilterSettings(_Ranges):
    """Filters on every list of a version: the published ones, and those made on request."""

    genre: str | None = Field(None, description="List only games of these genres, between semicolons.")
    tag: str | None = Field(None, description="List only games with one of these tags, between semicolons.")
    exclude: str | None = Field(None, description="Titles or app ids never to list, between semicolons.")


class Filters(_Ranges):
    """A game must pass every filter that is given. One of unknown price or year fails a limit on that."""

    model_config = ConfigDict(extra="forbid")

    genre: Annotated[list[Text] | None, OneOrSeveral] = Field(None, description="Any of these genres.")
    tag: Annotated[list[Text] | None, OneOrSeveral] = Field(None, description="Any of these tags.")
    exclude: Annotated[list[int | Text] | None, OneOrSeveral] = Field(
        None, description="Titles or app ids to leave out."
    )

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) in (None, [], [""]) for name in FILTER_NAMES)

    @staticmethod
    def parse(arguments: dict[str, Any]) -> "Filters":
        try:
            return Filters.model_validate(arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ")
            raise SteamrecError(
                f"{problem['loc'][0]}: {message}. The filters are {', '.join(FILTER_NAMES)}."
            ) from None

    @staticmethod
    def from_settings(settings: dict[str, Any]) -> "Filters":
        """From the `FilterSettings` among a run's or a version's settings."""
        return Filters.parse({name: settings.get(name) for name in FILTER_NAMES})


FILTER_NAMES = tuple(Filters.model_fields)
