"""Spreads calls over a Ray cluster, or over this machine's cores."""

import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any, Protocol

import cv2

from endcap.core.errors import BadFileError, EndcapError
from endcap.core.product import Problem
from endcap.core.progress import Item, Progress
from endcap.core.threads import Result, each

LOCAL = "local"
_AHEAD, _RETRIES, _DIAL_S = 8, 3, 10
"""Calls in flight for each core; further tries of one whose worker died."""


class Spread(Protocol):
    """Like `each`: results in order, with a Problem for an item that fails."""

    def __call__(
        self, work: Callable[[Item], Result], items: Sequence[Item], progress: Progress, description: str
    ) -> Iterator[Result | Problem]: ...


@contextmanager
def workers(address: str) -> Iterator[Spread]:
    """A program that has joined Ray already stays joined."""
    if address == LOCAL:
        yield each
        return
    is_here = _dial(address).is_loopback
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if is_here:  # Or Ray would look for this machine's route to the internet.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():
        yield _on_ray
        return
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        cause = " ".join(str(error).split())
        raise EndcapError(f"cannot join the cluster at {address} ({cause}); run this on one of its nodes") from error
    try:
        yield _on_ray
    finally:
        ray.shutdown()


def _dial(address: str) -> IPv4Address | IPv6Address:
    """Ray itself would keep dialling a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal():
        raise EndcapError(f"{address!r} is not a cluster's address; give the Ray head's HOST:PORT, or {LOCAL}")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _DIAL_S) as link:
            return ip_address(link.getpeername()[0])
    except (OSError, OverflowError) as error:
        raise EndcapError(f"no cluster answers at {address} ({error})") from error


def _on_ray(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress, description: str
) -> Iterator[Result | Problem]:
    import ray

    task, waiting, sent = ray.remote(num_cpus=1, max_retries=_RETRIES)(_attempt), deque[Any](), 0
    for item in progress(items, description):
        most = _AHEAD * max(1, ray.cluster_resources().get("CPU", 0))  # Machines come and go.
        while sent < len(items) and len(waiting) < most:
            waiting.append(task.remote(work, items[sent]))
            sent += 1
        try:
            result = ray.get(waiting.popleft())
        except ray.exceptions.RayTaskError as error:
            result = Problem(str(item), f"unexpected {error.cause!r} on a worker")
        except ray.exceptions.RayError as error:
            result = Problem(str(item), f"its worker was lost ({type(error).__name__}); run again to retry it")
        if isinstance(result, EndcapError):
            raise result
        yield result


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | Problem | EndcapError:
    cv2.setNumThreads(1)
    try:
        return work(item)
    except BadFileError as error:
        return error.problem
    except EndcapError as error:  # Raised here, it would come back wrapped in a traceback.
        return error
