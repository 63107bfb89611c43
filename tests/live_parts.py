"""A store.toml, and load cells that publish as a microcontroller would."""

import json
import random
import sys
import threading
import time

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

ENDCAP = [sys.executable, "-c", "from endcap.cli.main import main; main()"]


def shelf_toml(folder, bins):
    entry = '[[bins]]\nid = "B{0}"\nsku = "P{0}"\nunit_grams = 100\ncount = {1}\n'
    (folder / "shelf.toml").write_text("".join(entry.format(n, Cells.OPENING) for n in range(bins)))
    return folder / "shelf.toml"


def store_toml(folder, port, broker, bins=2, more=""):
    shelf_toml(folder, bins)
    (folder / "store.toml").write_text(
        f'server = "http://127.0.0.1:{port}"\nstore = "roma"\n[[shelves]]\nname = "tea"\nlayout = "shelf.toml"\n'
        f'broker = "mqtt://scales:hunter2@127.0.0.1:{broker}"\ntopic = "shop/tea"\n{more}'
    )
    return folder / "store.toml"


class Cells:
    """All bins in one message, 10 times a second."""

    OPENING = 500

    def __init__(self, broker, bins=2):
        self._grams, self._stop = [100.0 * self.OPENING] * bins, threading.Event()
        self._client, self._thread = Client(CallbackAPIVersion.VERSION2), threading.Thread(target=self._publish)
        self._client.connect("127.0.0.1", broker)
        self.sent = 0

    def __enter__(self):
        self._client.loop_start()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._client.disconnect()
        self._client.loop_stop()

    def take(self, bin):
        self._grams[bin] -= 100

    def _publish(self):
        start, noise = time.time(), random.Random(0)
        while not self._stop.wait(max(0, start + self.sent / 10 - time.time())):
            weights = {f"B{n}": round(noise.gauss(grams, 1), 1) for n, grams in enumerate(self._grams)}
            self._client.publish("shop/tea", json.dumps({"time": start + self.sent / 10, **weights}), qos=1)
            self.sent += 1
