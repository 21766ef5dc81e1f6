import base64
from datetime import timedelta

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from ghvae.server.guard import Guard, link

SECRET, URL, SOCKET = "s3cret", "http://127.0.0.1:4200", "ws://127.0.0.1:4200/feed"
HOUR = timedelta(hours=1)


def basic(credentials):
    return {"authorization": f"Basic {base64.b64encode(credentials.encode()).decode()}"}


PASSWORD = basic(f"ghvae:{SECRET}")


async def feed(socket):
    await socket.accept()
    await socket.send_text("inside")


def visitor(secret=SECRET):
    page = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "POST"])
    app = Starlette(routes=[WebSocketRoute("/feed", feed), page])
    return TestClient(Guard(app, secret, ["prefect"]), URL)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (PASSWORD, 200),
        (PASSWORD | {"origin": URL, "sec-fetch-site": "same-origin"}, 200),
        (PASSWORD | {"host": "localhost:9999", "origin": "http://localhost:9999"}, 200),  # a tunnel
        (PASSWORD | {"host": "prefect:4200"}, 200),
        (PASSWORD | {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({}, 401),
        (basic("ghvae:"), 401),
        (basic(f"admin:{SECRET}"), 401),
        (basic(f"ghvae:{SECRET}x"), 401),
        ({"authorization": b"Basic \xff"}, 401),
        (PASSWORD | {"host": "other.example:4200"}, 403),
        (PASSWORD | {"host": "127.0.0.1.other.example"}, 403),
        (PASSWORD | {"origin": "http://other.example"}, 403),
        (PASSWORD | {"origin": "http://127.0.0.1:8000"}, 403),
        (PASSWORD | {"origin": "null"}, 403),
        (PASSWORD | {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, 403),
        (PASSWORD | {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
    ],
)
def test_who_gets_in_by_http_and_by_websocket(headers, status):
    for method in ("GET", "POST"):
        response = visitor().request(method, "/api/health", headers=headers)
        assert (response.status_code, response.text == "inside") == (status, status == 200)
    if status == 200:
        with visitor().websocket_connect(SOCKET, headers=dict(headers)) as socket:
            assert socket.receive_text() == "inside"
    else:
        with pytest.raises(WebSocketDisconnect):
            visitor().websocket_connect(SOCKET, headers=dict(headers)).__enter__()


def test_a_browser_is_asked_for_the_password():
    assert visitor().get("/").headers["www-authenticate"].startswith("Basic ")


def test_a_link_signs_a_browser_in_and_shows_no_secret():
    browser, address = visitor(), link(f"{URL}/runs#/a?b=c", SECRET, HOUR)
    assert address.endswith("#/a?b=c")
    response = browser.get(address)
    assert (response.text, response.url.path, response.url.query) == ("inside", "/runs", b"")
    cookie = response.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and SECRET not in address + cookie
    with browser.websocket_connect(SOCKET) as socket:
        assert socket.receive_text() == "inside"
    assert browser.post("/", headers={"origin": "http://127.0.0.1:8000"}).status_code == 403
    assert browser.get(link(URL, SECRET, -HOUR)).text == "inside"


@pytest.mark.parametrize(
    "address",
    [
        link(URL, SECRET, -HOUR),
        link(URL, SECRET, -HOUR).replace("key=", "key=9"),
        link(URL, "another home's", HOUR),
        f"{URL}/?ghvae_key=é.é",
    ],
    ids=["expired", "prolonged", "another home's", "garbled"],
)
def test_other_links_do_not(address):
    response = visitor().get(address)
    assert response.status_code == 401 and "set-cookie" not in response.headers


def test_a_browser_can_be_signed_in_to_two_homes_but_needs_the_link_of_each():
    first, second = visitor(), visitor("another")
    first.get(link(URL, SECRET, HOUR))
    second.cookies = first.cookies
    assert second.get("/").status_code == 401
    second.get(link(URL, "another", HOUR))
    first.cookies = second.cookies
    assert first.get("/").text == second.get("/").text == "inside"
