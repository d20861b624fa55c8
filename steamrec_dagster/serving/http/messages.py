"""The requests and the replies, as the OpenAPI description shows them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from steamrec_dagster.serving.options import FILTER_NAMES, Blank, Filters
from steamrec_dagster.serving.unknown import OnUnknown

MAX_K = 100
MAX_USERS = 100
MAX_GAMES = 5_000
MAX_NAME_LENGTH = 500

Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]


class ListQuery(Filters):
    k: Annotated[int | None, Blank] = Field(None, ge=1, le=MAX_K, description="How many games.")

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_dump(include=set(FILTER_NAMES))


class ListRequest(ListQuery):
    """Give `games` or `users`. With neither, the list is the charts."""

    games: (
        Annotated[list[int | Name], Field(max_length=MAX_GAMES)]
        | Annotated[dict[Name, float | None], Field(max_length=MAX_GAMES)]
        | None
    ) = Field(None, description="Titles or app ids, or an object that gives the hours of each.")
    users: list[int | Name] | None = Field(None, max_length=MAX_USERS, description="Users of the log.")
    unplayed: bool = Field(False, description="List catalogue games that the log lacks.")
    on_unknown: OnUnknown | None = Field(
        None, description="By default, an unknown user gets the charts and an unknown game is an error."
    )

    @field_validator("games", mode="wrap")
    @classmethod
    def _in_one_sentence(cls, games: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(games)
        except ValidationError:
            raise ValueError(
                f"give a list of up to {MAX_GAMES:,} titles and app ids, or an object of their hours"
            ) from None


class Recommendation(BaseModel):
    """A row of the published file, and the basis of its list."""

    user_id: str | None
    game: str
    rank: int
    score: float
    reason_1: str | None
    reason_2: str | None
    reason_kind: Literal["library", "account_age", "popular", "trending"] | None
    app_id: int | None
    basis: Literal["personal", "content", "players", "popular"]


class Recommendations(BaseModel):
    version: str
    recommendations: list[Recommendation]
    unknown: list[str] = Field(description="The users and games of the request that are not known.")


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="`stale` if the live version cannot be loaded.")
    version: str
    data: Literal["real", "synthetic"]


class Problem(BaseModel):
    detail: str
