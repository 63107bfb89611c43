"""People who sign in, tokens for programs, and what each may do in which store. Only hashes of secrets are kept."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection, select

from endcap.core.errors import EndcapError
from endcap.io.folders import name_key
from endcap.store.columns import now
from endcap.store.database import Database, NotFoundError
from endcap.store.schema import accounts, roles, sessions
from endcap.store.stores import clean_name, store_key

Role = Literal["read", "write"]
ALL_STORES = "*"
SESSION = timedelta(days=14)
_LEAST_PASSWORD = 10


@dataclass(frozen=True)
class Access:
    name: str | None
    """None where nobody has to sign in."""
    roles: Mapping[str, Role]
    """By store's key, or for ALL_STORES."""
    kind: Literal["user", "token"] = "user"

    def may_read(self, store: str) -> bool:
        return store in self.roles or ALL_STORES in self.roles

    def may_write(self, store: str = ALL_STORES) -> bool:
        return "write" in (self.roles.get(store), self.roles.get(ALL_STORES))


def add_user(database: Database, name: str, password: str, granted: Mapping[str, Role]) -> None:
    """Takes the place of any user of that name, who is signed out."""
    if len(password) < _LEAST_PASSWORD:
        raise EndcapError(f"a password needs at least {_LEAST_PASSWORD} letters")
    _add(database, name, "user", _stretched(password, secrets.token_hex(16)), granted)


def add_token(database: Database, name: str, granted: Mapping[str, Role]) -> str:
    """The token, which cannot be read again. It takes the place of any of that name."""
    token = f"endcap_{secrets.token_urlsafe(32)}"
    _add(database, name, "token", _digest(token), granted)
    return token


def remove_account(database: Database, name: str) -> None:
    with database.writing() as connection:
        if not connection.execute(accounts.delete().where(accounts.c.name == name_key(name))).rowcount:
            raise NotFoundError(f"there is no user or token called {name}")


def all_accounts(database: Database) -> list[Access]:
    with database.reading() as connection:
        ids = connection.scalars(select(accounts.c.id).order_by(accounts.c.name)).all()
        return [access for one in ids if (access := _access(connection, one))]


def has_users(connection: Connection) -> bool:
    return connection.scalar(select(accounts.c.id).where(accounts.c.kind == "user").limit(1)) is not None


def sign_in(database: Database, name: str, password: str) -> str | None:
    """A session's secret, if the password is right."""
    with database.reading() as connection:
        query = select(accounts).where(accounts.c.name == name_key(name.strip()), accounts.c.kind == "user")
        user = connection.execute(query).first()
    stored = user.secret if user else ""  # An unknown name takes as long as a wrong password.
    if not hmac.compare_digest(_stretched(password, stored.partition(":")[0]), stored) or user is None:
        return None
    secret = secrets.token_urlsafe(32)
    with database.writing() as connection:
        connection.execute(
            sessions.insert().values(secret=_digest(secret), account_id=user.id, ends_at=now() + SESSION)
        )
    return secret


def sign_out(database: Database, secret: str) -> None:
    with database.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.secret == _digest(secret)))


def access_by_token(connection: Connection, token: str) -> Access | None:
    return _access(connection, connection.scalar(select(accounts.c.id).where(accounts.c.secret == _digest(token))))


def access_by_session(connection: Connection, secret: str) -> Access | None:
    query = select(sessions.c.account_id).where(sessions.c.secret == _digest(secret), sessions.c.ends_at > now())
    return _access(connection, connection.scalar(query))


def _access(connection: Connection, account_id: int | None) -> Access | None:
    rows = connection.execute(select(accounts, roles).join(roles).where(accounts.c.id == account_id)).all()
    return Access(rows[0].name, {row.store: row.role for row in rows}, rows[0].kind) if rows else None


def _add(database: Database, name: str, kind: str, secret: str, granted: Mapping[str, Role]) -> None:
    name = name_key(clean_name(name, f"a {kind}'s name"))
    by_key = {store if store == ALL_STORES else store_key(store): role for store, role in granted.items()}
    if not by_key or not set(by_key.values()) <= {"read", "write"}:
        raise EndcapError("give the stores that it may read or write")
    with database.writing() as connection:
        if (taken := connection.scalar(select(accounts.c.kind).where(accounts.c.name == name))) not in (None, kind):
            raise EndcapError(f"a {taken} is already called {name}")
        connection.execute(accounts.delete().where(accounts.c.name == name))
        made = connection.scalar(accounts.insert().values(name=name, kind=kind, secret=secret).returning(accounts.c.id))
        connection.execute(roles.insert(), [{"account_id": made, "store": s, "role": r} for s, r in by_key.items()])


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _stretched(password: str, salt: str) -> str:
    return f"{salt}:{hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=5).hex()}"
