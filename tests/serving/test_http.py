import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import httpx
import pytest
from fastapi.testclient import TestClient

from steamrec_dagster.serving.http.app import create_app
from steamrec_dagster.serving.http.follower import Follower
from steamrec_dagster.serving.http.messages import Recommendations
from steamrec_dagster.store import publishing
from steamrec_dagster.store.root import Store
from tests.driving import BIN, live_lists, steamrec
from tests.servers import PATIENCE, eventually, free_ports, service

MAX_REQUESTS = 50_000


@pytest.fixture(scope="module")
def follower(sample_store):
    return Follower(Store(sample_store))


@pytest.fixture(scope="module")
def client(follower):
    return TestClient(create_app(follower), base_url="http://localhost")


def items(reply):
    assert reply.status_code == 200, reply.text
    Recommendations.model_validate_json(reply.content, strict=True)
    return reply.json()["recommendations"]


def games(reply):
    return [item["game"] for item in items(reply)]


def test_a_users_list_has_the_rows_of_the_published_file(client, recommender, sample_store):
    published = live_lists(sample_store).head(20)
    reply = client.get(f"/users/{published['user_id'][0]}/recommendations")
    assert reply.json()["version"] == recommender.version.name
    expected = published.astype(object).where(published.notna(), None).assign(basis="personal")
    assert items(reply) == [pytest.approx(row, abs=1e-5) for row in expected.to_dict("records")]


def test_every_route_gives_what_python_gives(client, recommender, hits):
    user = recommender.users[0]
    options = {"k": 4, "genre": ["RPG", "Action"], "max_price": 15, "exclude": [hits[1]]}
    for reply, expected in [
        (
            client.get(f"/users/{user}/recommendations", params=options),
            recommender.recommend(user, **options),
        ),
        (
            client.get(f"/users/{user}/recommendations?k=30&genre=&max_price="),
            recommender.recommend(user, k=30),
        ),
        (client.get(f"/games/{hits[0]}/similar", params=options), recommender.similar(hits[0], **options)),
        (
            client.post("/recommendations", json={"games": hits[5:7], **options}),
            recommender.recommend(games=hits[5:7], **options),
        ),
        (
            client.post("/recommendations", json={"games": {hits[5]: 80}}),
            recommender.recommend(games={hits[5]: 80}),
        ),
        (client.post("/recommendations", json={"users": [int(user)]}), recommender.recommend(user)),
    ]:
        assert games(reply) == expected["game"].tolist() != []


@pytest.mark.filterwarnings("ignore:Not known")
def test_an_unknown_user_gets_the_charts_labelled_as_such(client, hits):
    reply = client.get("/users/no/body/recommendations?k=3")
    assert games(reply) == hits[:3]
    assert {item["basis"] for item in items(reply)} == {"popular"}
    assert reply.json()["unknown"] == ["no/body"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/users/1/recommendations?k=101", None, 422, "less than or equal to 100"),
        ("/users/1/recommendations?max_price=nan", None, 422, "finite"),
        ("/users/1/recommendations?maxprice=5", None, 422, "maxprice"),
        ("/users/1/recommendations?genre=Stratgy", None, 422, "Did you mean 'Strategy'"),
        (f"/games/{'-' * 9_000}/similar", None, 414, "8192 bytes"),
        ("/games/Nope/similar", None, 404, "No game is called 'Nope'"),
        ("/nowhere", None, 404, "Not Found"),
        ("/recommendations", b'{"games": ["Nope"]}', 404, "No game is called 'Nope'"),
        ("/recommendations", b'{"games": {"Turnip Acres": -1}}', 422, "not negative"),
        ("/recommendations", b'{"games": [], "users": []}', 422, "not both"),
        ("/recommendations", b'{"exclude": ["\\ud800"]}', 422, "exclude"),
        ("/recommendations", b'{"games": "Portal"}', 422, "'games': give a list of up to 5,000 titles"),
        ("/recommendations", b"{", 422, "JSON"),
        ("/recommendations?k=3", b"{}", 422, "in the body"),
        ("/recommendations", b" " * 300_000, 413, "262144 bytes"),
        ("/recommendations", [b"{}"], 411, "Content-Length"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_are_json(client, path, body, status, message):
    reply = client.request(
        "POST" if body else "GET", path, content=body, headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == status
    assert message in reply.json()["detail"]


def test_the_routes_and_filters_are_described(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {
        "/users/{id}/recommendations",
        "/recommendations",
        "/games/{game}/similar",
        "/health",
    }
    parameters = {each["name"] for each in paths["/users/{id}/recommendations"]["get"]["parameters"]}
    assert parameters >= {"k", "genre", "tag", "max_price", "exclude"}


def test_a_token_is_demanded_for_all_but_health(follower):
    client = TestClient(create_app(follower, "s3cret"))
    assert client.get("/health").json()["status"] == "ok"
    described = client.get("/openapi.json", headers={"Authorization": "Bearer s3cret"}).json()
    assert described["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    for header, status in [("", 401), ("Bearer wrong", 401), ("s3cret", 401), ("Bearer s3cret", 200)]:
        assert (
            client.post("/recommendations", json={}, headers={"Authorization": header}).status_code == status
        )


def test_without_a_token_only_loopback_is_served(client):
    assert client.get("/health", headers={"Host": "shop.example"}).status_code == 403
    assert client.get("/health", headers={"Host": "[::1]:8000"}).status_code == 200
    done = steamrec("serve", "--host", "0.0.0.0")
    assert done.returncode == 1
    assert "Set STEAMREC_TOKEN" in done.stderr


def test_a_version_that_cannot_be_read_leaves_the_last_one_served(publish, shop, store):
    old = publish(*shop).version
    follower = Follower(Store(store))
    client = TestClient(create_app(follower), base_url="http://localhost")
    new = publish(*shop, top_k=2).version
    damaged = store / "versions" / new.name / "games.parquet"
    damaged.rename(store / "away")
    follower.refresh()
    assert client.get("/health").json() == {"status": "stale", "version": old.name, "data": "real"}
    assert len(items(client.get("/users/monk0/recommendations"))) > 2
    (store / "away").rename(damaged)
    follower.refresh()
    assert client.get("/health").json() == {"status": "ok", "version": new.name, "data": "real"}


def test_no_request_fails_across_a_publish_and_a_rollback(publish, shop, store):
    first = publish(*shop, top_k=2).version.name
    [port] = free_ports(1)
    finished = threading.Event()
    deadline = time.monotonic() + PATIENCE
    requests = [
        ("GET", "/users/monk0/recommendations", None),
        ("GET", "/users/monk0/recommendations?genre=Strategy", None),
        ("GET", "/users/nobody/recommendations", None),
        ("POST", "/recommendations", {"games": [20, 70]}),
    ]
    seen = [[] for _ in requests]

    def keep_asking(request, answers):
        method, path, body = request
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=PATIENCE) as client:
            while not finished.is_set() and len(answers) < MAX_REQUESTS and time.monotonic() < deadline:
                reply = client.request(method, path, json=body)
                answers.append((reply.json()["version"], len(items(reply))))

    def all_see(version):
        return any(task.done() for task in tasks) or all(
            answers and answers[-1][0] == version for answers in seen
        )

    with service(BIN / "steamrec", "serve", "--port", port), ThreadPoolExecutor(len(requests)) as pool:
        eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        tasks = [
            pool.submit(keep_asking, request, answers)
            for request, answers in zip(requests, seen, strict=True)
        ]
        try:
            eventually(lambda: all_see(first))
            second = publish(*shop, top_k=3).version.name
            eventually(lambda: all_see(second))
            opened = Store(store)
            with opened.locked():
                publishing.rollback(opened)
            eventually(lambda: all_see(first))
        finally:
            finished.set()
        for task in tasks:
            task.result()
    for answers in seen:
        assert [answer for answer, _ in groupby(answers)] == [(first, 2), (second, 3), (first, 2)]
