"""The filters on a list, as arguments and as settings."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from steamrec_dagster.errors import SteamrecError

SEPARATOR = ";"  # Titles and tags may hold commas.

Title = Annotated[str, Field(min_length=1)]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


class Filters(BaseModel):
    """A game must pass every filter that is given. One of unknown price or year fails a limit on that."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    genre: Annotated[list[str] | None, BeforeValidator(_as_list)] = Field(
        None, description="Any of these genres."
    )
    tag: Annotated[list[str] | None, BeforeValidator(_as_list)] = Field(
        None, description="Any of these tags."
    )
    min_price: float | None = Field(None, ge=0, description="The lowest price. 0.01 leaves out free games.")
    max_price: float | None = Field(None, ge=0, description="The highest price.")
    min_year: int | None = Field(None, ge=0, le=9999, description="The first year of release.")
    max_year: int | None = Field(None, ge=0, le=9999, description="The last year of release.")
    exclude: Annotated[list[int | Title] | None, BeforeValidator(_as_list)] = Field(
        None, description="Titles or app ids to leave out."
    )

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) in (None, []) for name in Filters.model_fields)

    @staticmethod
    def parse(arguments: dict[str, Any]) -> "Filters":
        try:
            return Filters.model_validate(arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            known = ", ".join(Filters.model_fields)
            raise SteamrecError(f"{problem['loc'][0]}: {problem['msg']}. The filters are {known}.") from None

    @staticmethod
    def from_settings(settings: dict[str, Any]) -> "Filters":
        """From the `FilterSettings` among a run's or a version's settings."""
        arguments = {}
        for name in Filters.model_fields:
            value = settings.get(name)
            if isinstance(value, str):
                value = [part.strip() for part in value.split(SEPARATOR) if part.strip()]
            arguments[name] = value
        return Filters.parse(arguments)


class FilterSettings(BaseModel):
    """Filters on every list of a version: the published ones, and those made on request."""

    genre: str | None = Field(None, description="List only games of these genres, between semicolons.")
    tag: str | None = Field(None, description="List only games with one of these tags, between semicolons.")
    min_price: float | None = Field(None, ge=0, description="List no game that costs less.")
    max_price: float | None = Field(None, ge=0, description="List no game that costs more.")
    min_year: int | None = Field(None, ge=0, description="List no game from before this year.")
    max_year: int | None = Field(None, ge=0, description="List no game from after this year.")
    exclude: str | None = Field(None, description="Titles or app ids never to list, between semicolons.")
