"""What every request passes first: who sent it, from where, and how large it is. No body is read before that."""

import ipaddress
import logging
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, urlsplit

from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from endcap.store.accounts import ALL_STORES, Access, access_by_session, access_by_token, has_users
from endcap.store.database import Database
from endcap.web.pages import refusal, wants_page

COOKIE = "endcap_session"
MOST_UPLOAD_BYTES, MOST_BODY_BYTES, _MOST_PUBLIC_BYTES = 500_000_000, 20_000_000, 10_000
_PUBLIC = ("/healthz", "/openapi.json", "/sign-in")
_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def outage(request: Request, error: OperationalError) -> Response:
    logging.getLogger(__name__).warning("the database failed: %s", str(error.orig).partition("\n")[0])
    return refusal(request, 503, "the database is not answering; try again")


class Guard:
    def __init__(self, app: ASGIApp, database: Database, host: str, names: Iterable[str]) -> None:
        self._app, self._database, self._names = app, database, {name.lower() for name in names}
        self._is_exposed = bool(self._names) or not is_loopback(host)
        if self._is_exposed:
            machine = socket.gethostname().lower()
            self._names |= {host.lower(), machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, received = Request(scope), 0
        is_public = scope["path"] in _PUBLIC or scope["path"].startswith("/static/")
        is_upload = request.headers.get("content-type", "").startswith("multipart/")
        most = _MOST_PUBLIC_BYTES if is_public else MOST_UPLOAD_BYTES if is_upload else MOST_BODY_BYTES
        too_large = HTTPException(413, f"the request is over the limit of {most / 1e6:g} MB; send it in parts")

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most:
                raise too_large
            return message

        async def headed(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        request.state.access = None
        answer = self._misdirected(request)
        if answer is None and not is_public:
            try:
                request.state.access = await run_in_threadpool(self._access, request)
                answer = None if request.state.access else _to_sign_in(request)
            except OperationalError as error:
                answer = outage(request, error)
        if answer is None and int(request.headers.get("content-length", 0)) > most:
            answer = refusal(request, too_large.status_code, too_large.detail)
        await (answer or self._app)(scope, limited, headed)

    def _misdirected(self, request: Request) -> Response | None:
        """Another site's page can make a browser call us, under our name or under one that it controls."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_ours(host):
            return refusal(request, 400, "this server does not go by that name; start it with --allow-host")
        if origin is None:
            is_foreign = request.method != "GET" and request.headers.get("sec-fetch-site") in (
                "cross-site",
                "same-site",
            )
        else:
            is_foreign = origin.lower().partition("://")[2] != host
        return refusal(request, 403, "requests from other sites are refused") if is_foreign else None

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return is_loopback(name) or name in self._names or (self._is_exposed and bool(ipaddress.ip_address(name)))
        return False

    def _access(self, request: Request) -> Access | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_proxied = any(name in request.headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
        with self._database.reading() as connection:
            if scheme.lower() == "bearer":
                return access_by_token(connection, token.strip())
            if self._is_exposed or is_proxied or has_users(connection):
                return access_by_session(connection, request.cookies.get(COOKIE, ""))
        return Access(None, {ALL_STORES: "write"})


def _to_sign_in(request: Request) -> Response:
    if wants_page(request):
        back = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
        return RedirectResponse(f"/sign-in?next={quote(back)}", 303)
    answer = refusal(request, 401, "sign in, or send a valid token as 'Authorization: Bearer ...'")
    answer.headers["www-authenticate"] = "Bearer"
    return answer
