import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from services import free_port, mosquitto, wait_for
from store_builders import visit

from endcap.io.mqtt import Subscription
from endcap.store.alerts import use_channels
from endcap.store.delivery import Courier, mqtt_sender, webhook_sender

pytest_plugins = ["services"]


def gap_comes_and_goes(database, channel):
    with database.writing() as connection:
        use_channels(connection, [channel])
    for top in ("A A B B C", "A A _ B C", "A A _:2 C", "A A ~:2 C", "A A B B C"):
        visit(database, top, "D D E E F")


@pytest.fixture
def receiver():
    """Answers with the statuses that it is given, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.statuses = [], []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_one_alert_opens_a_gap_and_one_closes_it_however_the_webhook_fails(database, store, receiver, caplog):
    gap_comes_and_goes(database, "webhook")
    receiver.statuses = [503, 302]
    send = webhook_sender(f"http://127.0.0.1:{receiver.server_port}/hook?key=hidden", "secret")
    assert [Courier(database, "webhook", send).step() for _ in range(5)] == [False, False, True, True, False]
    *tries, closed = [json.loads(body) for _, body in receiver.posts]
    assert tries == [tries[0]] * 3
    assert (tries[0]["type"], tries[0]["text"]) == ("gap.opened", "Gap at Via Roma, Cereal, shelf 1: B")
    assert (closed["type"], closed["gap"], closed["outcome"]) == ("gap.closed", tries[0]["gap"], "refilled")
    headers, body = receiver.posts[0]
    assert headers["endcap-signature"] == f"sha256={hmac.new(b'secret', body, hashlib.sha256).hexdigest()}"
    assert "503" in caplog.text and "hidden" not in caplog.text


@pytest.mark.parametrize("database_url", [None])
def test_alerts_wait_for_a_broker_that_is_away(database, store, caplog):
    gap_comes_and_goes(database, "mqtt")
    port = free_port()
    courier = Courier(database, "mqtt", mqtt_sender(f"mqtt://user:hidden@127.0.0.1:{port}/shop"))
    assert not courier.step() and "hidden" not in caplog.text
    with mosquitto(port), Subscription(f"mqtt://127.0.0.1:{port}", "shop/roma/gaps") as subscription:
        probe, messages = mqtt_sender(f"mqtt://127.0.0.1:{port}/shop"), []
        wait_for(lambda: probe({"store": "roma"}) or subscription.take(0.2))

        def kinds():
            courier.step()
            messages.extend(subscription.take(0.1))
            subscription.acknowledge(messages)
            return [kind for message in messages if (kind := json.loads(message.payload).get("type"))]

        wait_for(lambda: len(kinds()) == 2)
        assert kinds() == ["gap.opened", "gap.closed"]
