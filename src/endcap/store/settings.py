"""What can be set for a store and for a bay. A field that is left out stays as it is."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import Connection

from endcap.core.errors import EndcapError
from endcap.store.database import Database
from endcap.store.schema import bays
from endcap.store.stores import Store, bays_of, clean_name, get_bay, save_store
from endcap.store.tallies import refile

_BLANK = BeforeValidator(lambda value: None if isinstance(value, str) and not value.strip() else value)
_Days = Annotated[Annotated[int, Field(ge=1, le=36500)] | None, _BLANK]
_Text = Annotated[Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")] | None, _BLANK]


class StoreSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    timezone: str = Field("UTC", examples=["Europe/Rome"])
    photo_days: _Days = Field(90, description="How long photos are kept; null for ever.")
    history_days: _Days = Field(None, description="How long audits, gaps and counts are kept; null for ever.")
    track_hours: int = Field(24, ge=1, le=87600, description="How long anything about a single shopper is kept.")


class BaySettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    aisle: _Text = None
    category: _Text = None
    walk_order: int = Field(1, ge=0, le=10**6, description="Lower numbers are passed first.")
    planogram: _Text = Field(None, description="A stored planogram's name.")


def set_up_store(database: Database, key: str, settings: StoreSettings) -> Store:
    """Makes the store if it is new."""
    with database.writing(alone=True) as connection:
        before = save_store(connection, key)
        store = save_store(connection, key, **settings.model_dump(exclude_unset=True))
        if store.timezone != before.timezone:
            refile(connection, store)
    return store


def rename_bay(connection: Connection, store: Store, bay_id: int, name: str) -> None:
    bay, name = get_bay(connection, store, bay_id), clean_name(name, "a bay's name")
    if any(other.name == name and other != bay for other in bays_of(connection, store)):
        raise EndcapError(f"{store.name} already has a bay called {name}")
    connection.execute(bays.update().filter_by(id=bay.id).values(name=name))
