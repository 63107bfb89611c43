"""A real Ray cluster and a real S3 server, both on loopback alone."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from huggingface_hub.constants import HF_HOME
from services import program, running

from endcap.models.downloads import models_folder

ENDCAP = [sys.executable, "-c", "from endcap.cli.main import main; main()"]


_NODES = """
import os, sys
from ray.cluster_utils import Cluster
cluster, home = Cluster(), os.environ["HOME"]
for number, _ in enumerate(sys.stdin):
    os.environ["ENDCAP_CACHE"] = f"{home}/cache-{number}"
    node = cluster.add_node(
        num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=2 * 10**8
    )
    print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
"""


class Cluster:
    """Each node has one core and a cache of its own, as another machine would."""

    def __init__(self, keeper):
        self._keeper = keeper
        self.head = self.add_node()

    def add_node(self):
        """Gives the process whose death is the node's."""
        print(file=self._keeper.stdin, flush=True)
        self.address, raylet = self._keeper.stdout.readline().split()
        return int(raylet)


@contextmanager
def ray_cluster():
    """Its token is in the environment meanwhile."""
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with patch.dict(os.environ, token), tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Without this file a head asks the clouds' metadata addresses where it runs, even with usage reports off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "HF_HOME": HF_HOME,
            "ENDCAP_MODELS": str(models_folder()),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",  # Or the head reports, once, that its reports are off.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # It then keeps to 127.0.0.1.
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", _NODES], env=env, text=True, **pipes) as keeper:
            yield Cluster(keeper)


@contextmanager
def s3_server():
    """SeaweedFS. Yields the environment that reaches it."""
    weed, keys = program("weed"), {"accessKey": "dummy", "secretKey": "dummy-secret"}
    with ExitStack() as held:  # Held together, so that no two are the same.
        ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(8)]
    names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    with tempfile.TemporaryDirectory() as folder:
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=1000", "-volume.max=50"]
        command += [f"{name}={port}" for name, port in zip(names, ports, strict=True)]
        with running(command, ports[0], cwd=folder, stderr=subprocess.DEVNULL) as server, ExitStack() as end:
            end.callback(server.kill)  # Asked to stop, it takes half a minute.
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports[0]}",
                "AWS_ACCESS_KEY_ID": keys["accessKey"],
                "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
                "AWS_EC2_METADATA_DISABLED": "true",
            }


def s3_client(env):
    import s3fs

    keys = {"key": env["AWS_ACCESS_KEY_ID"], "secret": env["AWS_SECRET_ACCESS_KEY"]}
    return s3fs.S3FileSystem(endpoint_url=env["AWS_ENDPOINT_URL"], use_listings_cache=False, **keys)
