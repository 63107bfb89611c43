import re

import pytest
from services import client_of
from store_builders import open_gaps, visit

from endcap.core.product import Product
from endcap.store.accounts import add_token, add_user, remove_account
from endcap.web import guard

pytest_plugins = ["services"]
pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.parametrize("database_url", [None])]
PAGE, PASSWORD = {"accept": "text/html"}, "a long password"


def bearer(database, **roles):
    return {"authorization": f"Bearer {add_token(database, str(roles), roles)}"}


def routes(client):
    """Every method and path, with the first store's first rows."""
    from endcap.web.shelves.routes import ROUTERS
    from endcap.web.shoppers.routes import ROUTERS as SHOPPER_ROUTERS

    return [
        (method, re.sub(r"\{.*?\}", "1", route.path.replace("{store}", "roma")))
        for router in (*ROUTERS, *SHOPPER_ROUTERS)
        for route in router.routes
        for method in route.methods
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "other.test"}, 400),
        ({"host": "127.0.0.1.other.test"}, 400),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"x-forwarded-for": "192.0.2.1"}, 401),
        ({"authorization": "Bearer wrong"}, 401),
    ],
)
def test_loopback_answers_only_to_its_own_name_and_pages(client, headers, status):
    assert client.put("/api/stores/roma", json={}, headers=headers).status_code == status


@pytest.mark.parametrize("options", [{"host": "0.0.0.0"}, {"allow_hosts": ["shop.test"]}])
def test_any_other_address_opens_nothing_without_signing_in(database, options):
    client = client_of(database, **options)
    assert {client.request(*route).status_code for route in [*routes(client), ("GET", "/metrics")]} == {401}
    assert client.get("/healthz").status_code == client.get("/openapi.json").status_code == 200
    assert client.get("/stores/roma", headers=PAGE).url.path == "/sign-in"


def test_roles_hold_on_every_route(database, client):
    visit(database, "A _ B ?")
    visit(database, "A B", store="milano")
    reader, stranger = bearer(database, roma="read"), bearer(database, milano="write")
    for method, path in routes(client):
        if "/roma" in path:
            assert client.request(method, path, headers=stranger, json={}).status_code in (403, 404), path
        if method != "GET" and not path.endswith(
            ("/toml", "/shapes")
        ):  # Those only turn drawings and text into each other.
            assert client.request(method, path, headers=reader, json={}).status_code == 403, path
    for path in ("audits/1", "photos/1.jpg", "audits/facings/1"):
        assert client.get(f"/stores/roma/{path}", headers=reader).status_code == 200
        assert client.get(f"/stores/milano/{path}", headers=stranger).status_code == 404
    for path in ("gaps/1", "fixes/1"):
        assert client.put(f"/api/stores/milano/{path}", headers=stranger, json={"done": True}).status_code == 404
    assert len(open_gaps(client)) == 1
    assert [store["key"] for store in client.get("/api/stores", headers=stranger).json()] == ["milano"]
    assert "Via Roma" not in client.get("/stores/milano/share?view=stores", headers=stranger).text


def test_a_stores_own_writer_corrects_a_facing_but_not_the_shared_catalogue(database, client):
    visit(database, "A B")
    writer = bearer(database, roma="write")
    made = client.post("/api/stores/roma/facings/1/name", json={"product": "B"}, headers=writer).json()["correction"]
    assert [product["shot_id"] for product in client.get("/api/catalog").json()] == [None, None]
    assert client.post(f"/stores/roma/corrections/{made}/undo", headers=writer).status_code == 200
    made = client.post("/api/stores/roma/facings/1/name", json={"product": "B"}).json()["correction"]
    assert client.post(f"/stores/roma/corrections/{made}/undo", headers=writer).status_code == 404


def test_signing_in_and_out(database, client):
    add_user(database, "Rep", PASSWORD, {"roma": "write"})

    def sign_in(password=PASSWORD, **more):
        return client.post("/sign-in", data={"name": "rep", "password": password, **more}, follow_redirects=False)

    assert client.get("/api/stores").status_code == sign_in("wrong").status_code == 401
    answer = sign_in(next="//other.test/")
    assert answer.headers["location"] == "/" and "HttpOnly" in answer.headers["set-cookie"]
    secret = client.cookies[guard.COOKIE]
    assert client.get("/api/stores").status_code == 200
    stored = b"".join(file.read_bytes() for file in database.folder.iterdir())
    assert PASSWORD.encode() not in stored and secret.encode() not in stored
    client.post("/sign-out")
    assert client.get("/api/stores", headers={"cookie": f"{guard.COOKIE}={secret}"}).status_code == 401
    assert [sign_in("wrong").status_code for _ in range(21)].count(429) >= 1


def test_a_removed_token_stops_working(database, client):
    headers = {"authorization": f"Bearer {add_token(database, 'till', {'*': 'read'})}"}
    assert "endcap_gaps_open 0.0" in client.get("/metrics", headers=headers).text
    remove_account(database, "till")
    assert client.get("/metrics", headers=headers).status_code == 401


def test_a_body_over_the_limit_is_refused_whether_or_not_it_states_its_length(client, monkeypatch):
    monkeypatch.setattr(guard, "MOST_BODY_BYTES", 1000)
    for body in (b" " * 2000, iter([b" " * 600] * 3)):
        assert (
            client.put("/api/stores/roma", content=body, headers={"content-type": "application/json"}).status_code
            == 413
        )


def test_what_users_wrote_stays_text_on_every_page(database, client):
    text = "<i>'\"{{7*7}}"
    client.put("/api/stores/roma", json={"name": text})
    visit(database, "A _ A ?", bay=text, products=[Product("A", text, None, text, text)])
    pages = [
        client.get(path, params={"q": text, "sku": "A"}, headers=PAGE)
        for method, path in routes(client)
        if method == "GET"
    ]
    assert not [page.url for page in pages if page.status_code >= 500]
    assert not [page.url for page in pages if "text/html" in page.headers["content-type"] and "<i>'" in page.text]
    assert sum("&lt;i&gt;" in page.text for page in pages) > 10
    assert "default-src 'self'" in pages[0].headers["content-security-policy"]
