"""Signing in and out."""

import re
import time
from collections import Counter
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, Request, Response

from endcap.io.folders import name_key
from endcap.store import accounts
from endcap.web.access import Db
from endcap.web.guard import COOKIE
from endcap.web.pages import page, see

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form()]
_WINDOW_S, _TRIES_A_NAME, _TRIES_AN_ADDRESS = 300, 10, 100


class Attempts:
    """Slows guessing. Counted by address too, so that a stranger cannot lock a user out from elsewhere."""

    def __init__(self) -> None:
        self._window, self._counts = 0.0, Counter[object]()

    def allow(self, address: str, name: str) -> bool:
        if (window := time.monotonic() // _WINDOW_S) != self._window:
            self._window, self._counts = window, Counter()
        if allowed := self._counts[address] < _TRIES_AN_ADDRESS and self._counts[address, name] < _TRIES_A_NAME:
            self._counts.update([address, (address, name)])
        return allowed

    def forgive(self, address: str, name: str) -> None:
        self._counts.subtract([address, (address, name)])


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return page(request, "sign_in.html", next=next, name="", fault=None)


@router.post("/sign-in")
async def sign_in(
    request: Request, database: Db, name: Field = "", password: Field = "", next: Field = "/"
) -> Response:
    state, who = request.app.state, (request.client.host if request.client else "", name_key(name.strip()))
    if not state.attempts.allow(*who):
        return page(request, "sign_in.html", 429, next=next, name=name, fault="Too many tries. Wait five minutes.")
    if not (secret := await to_thread.run_sync(accounts.sign_in, database, name, password, limiter=state.heavy_work)):
        return page(request, "sign_in.html", 401, next=next, name=name, fault="That name or password is not right.")
    state.attempts.forgive(*who)
    answer = see(next if re.fullmatch(r"/(?![/\\])[^\s\\]*", next) else "/")
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    answer.set_cookie(COOKIE, secret, int(accounts.SESSION.total_seconds()), secure=secure, httponly=True)
    return answer


@router.post("/sign-out")
def sign_out(request: Request, database: Db) -> Response:
    accounts.sign_out(database, request.cookies.get(COOKIE, ""))
    answer = see("/sign-in")
    answer.delete_cookie(COOKIE)
    answer.headers["clear-site-data"] = '"cache"'
    return answer
