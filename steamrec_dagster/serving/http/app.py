"""The routes."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import pandas as pd
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.http.follower import Follower
from steamrec_dagster.serving.http.guard import Guard, refusal
from steamrec_dagster.serving.http.messages import Health, ListQuery, ListRequest, Problem, Recommendations
from steamrec_dagster.serving.published import to_records
from steamrec_dagster.serving.recommender import SIMILAR_GAMES, Recommender
from steamrec_dagster.serving.unknown import UnknownError

QUERY = {
    "parameters": [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in ListQuery.model_json_schema()["properties"].items()
    ]
}
"""The OpenAPI description of what `_parse_query` reads."""


def create_app(follower: Follower, token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="steamrec",
        version=version("steamrec-dagster"),
        docs_url=None,  # These two pages would load scripts from elsewhere.
        redoc_url=None,
        responses={"4XX": {"model": Problem}},
        exception_handlers=dict.fromkeys([SteamrecError, RequestValidationError, Exception], _to_refusal),
    )
    app.add_middleware(Guard, token=token)

    @app.get("/users/{id:path}/recommendations", response_model=Recommendations, openapi_extra=QUERY)
    async def for_user(id: str, request: Request) -> Response:
        """A user's list. An unknown user gets the charts, with `popular` as their `basis`."""
        live = follower.current
        query = _parse_query(request)
        k = query.k or live.top_k
        if id in live.published and live.is_published(k, query):  # A lookup, too short to be worth a thread.
            return _reply(live, live.published.records(id, k), unknown=[])
        lists = await run_in_threadpool(live.recommend, id, k=k, on_unknown="popular", **query.filters)
        return _reply_with_frame(live, lists)

    @app.post("/recommendations", response_model=Recommendations)
    def for_basket(body: ListRequest, request: Request) -> Response:
        """A list for someone who likes these games, or the lists of several users."""
        if request.query_params:
            raise SteamrecError("Put `k` and the filters in the body.")
        live = follower.current
        lists = live.recommend(
            body.users,
            games=body.games,
            k=body.k,
            unplayed=body.unplayed,
            on_unknown=body.on_unknown or ("popular" if body.users else "raise"),
            **body.filters,
        )
        return _reply_with_frame(live, lists)

    @app.get("/games/{game:path}/similar", response_model=Recommendations, openapi_extra=QUERY)
    def similar(game: str, request: Request) -> Response:
        """The games nearest to a title or an app id."""
        live = follower.current
        query = _parse_query(request)
        return _reply_with_frame(live, live.similar(game, query.k or SIMILAR_GAMES, **query.filters))

    @app.get("/health")
    async def health() -> Health:
        """The version that is being served."""
        served = follower.current.version
        return Health(
            status="stale" if follower.problem else "ok",
            version=served.name,
            data="synthetic" if served.origin.synthetic else "real",
        )

    if token:  # The guard demands it. This tells generated clients to send it.
        description = app.openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app


def _parse_query(request: Request) -> ListQuery:
    """FastAPI's own `Query` inspects each field's type on every request, which takes longer than a lookup."""
    parameters = request.query_params
    values = {name: parameters.getlist(name) for name in parameters}
    try:
        return ListQuery.model_validate(
            {name: each[0] if len(each) == 1 else each for name, each in values.items()}
        )
    except ValidationError as error:
        raise RequestValidationError(
            [problem | {"loc": ("query", *problem["loc"])} for problem in error.errors()]
        ) from None


def _reply_with_frame(live: Recommender, lists: pd.DataFrame) -> Response:
    return _reply(live, to_records(lists), lists.attrs.get("unknown", []))


def _reply(live: Recommender, records: list[dict[str, Any]], unknown: list[str]) -> Response:
    """`Recommendations`, serialised here, since FastAPI would first validate every row again."""
    content = {"version": live.version.name, "recommendations": records, "unknown": unknown}
    return Response(to_json(content), media_type="application/json")


async def _to_refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refusal(HTTPStatus.UNPROCESSABLE_ENTITY, _describe(error.errors()[0]))
    if isinstance(error, UnknownError):
        return refusal(HTTPStatus.NOT_FOUND, str(error))
    if isinstance(error, SteamrecError):
        return refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
    return refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "The service failed. Its log has the cause.")


def _describe(problem: dict[str, Any]) -> str:
    _, *path = problem["loc"]
    if not path or problem["type"] == "json_invalid":
        return "Send a JSON object, with the header `Content-Type: application/json`."
    return f"{path[0]!r}: {problem['msg'].removeprefix('Value error, ')}."
