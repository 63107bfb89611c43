"""The analyst's choices for one store. They apply when figures are read, so a change holds for the past too."""

import re
from collections.abc import Iterable
from datetime import time
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, select

from endcap.core.events import Name
from endcap.io.settings import Settings
from endcap.store.shoppers.schema import shopper_rules
from endcap.store.stores import Store

Weekday = Annotated[int, Field(ge=0, le=6)]
_LIKE_A_DOOR = re.compile(r"(?i)door|entr|exit|gate")


class Rules(Settings):
    opens: time = time()
    closes: time = time()
    """On the next day, if it is not after `opens`."""
    closed_on: tuple[Weekday, ...] = ()
    """Monday is 0."""
    least_group: int = Field(default=5, ge=1, le=1000)
    entrances: tuple[Name, ...] = ()
    zones: dict[Name, Name] = Field(default_factory=dict)
    """By bay, the zone in front of it. Without one, it is the zone that has the bay's name, or else its category's."""

    def entrances_among(self, lines: Iterable[str]) -> list[str]:
        """Unless they are set: the lines that are named like a door, or else all."""
        lines = sorted(lines)
        return [*self.entrances] or [line for line in lines if _LIKE_A_DOOR.search(line)] or lines


def rules_of(connection: Connection, store: Store) -> Rules:
    stored = connection.scalar(select(shopper_rules.c.rules).where(shopper_rules.c.store_id == store.id))
    return Rules.model_validate(stored or {})


def save_rules(connection: Connection, store: Store, rules: Rules) -> None:
    connection.execute(shopper_rules.delete().where(shopper_rules.c.store_id == store.id))
    connection.execute(shopper_rules.insert().values(store_id=store.id, rules=rules.model_dump(mode="json")))
