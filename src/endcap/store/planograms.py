"""Stored planograms, and the bays that they are for."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, func, select

from endcap.core.compliance import FREE_SPACE, Planogram
from endcap.core.errors import BadFileError
from endcap.core.product import Problem
from endcap.planogram.files import read_planogram
from endcap.store.columns import now
from endcap.store.database import Database, NotFoundError, upsert
from endcap.store.schema import audits, bays, planograms
from endcap.store.stores import Store, StoreBay, clean_name, save_bay

_PLAN = TypeAdapter(Planogram)


def add_planogram(database: Database, path: Path, name: str | None = None) -> tuple[str, list[Problem]]:
    """Its name and warnings. `name` picks one from a file of several. It takes the place of any of that name."""
    try:
        plan = read_planogram(path, name)
    except BadFileError as error:
        raise BadFileError(path.name, error.problem.reason.replace("with --planogram-name", "as its name")) from error
    values = {
        "name": clean_name(plan.name, "a planogram's name"),
        "facings": sum(slot.product != FREE_SPACE for slot in plan.slots),
        "uploaded_at": now(),
        "plan": _PLAN.dump_python(plan, mode="json", exclude={"warnings"}),
    }
    with database.writing(alone=True) as connection:
        insert = (
            upsert(connection, planograms).values(values).on_conflict_do_update(index_elements=["name"], set_=values)
        )
        saved = connection.scalar(insert.returning(planograms.c.id))
        check_again(connection, audits.c.bay_id.in_(select(bays.c.id).where(bays.c.planogram_id == saved)))
    return str(values["name"]), [Problem(path.name, warning.reason) for warning in plan.warnings]


def all_planograms(connection: Connection) -> list[Row[Any]]:
    users = select(func.count()).where(bays.c.planogram_id == planograms.c.id).scalar_subquery().label("bays")
    shown = planograms.c.id, planograms.c.name, planograms.c.facings, planograms.c.uploaded_at, users
    return list(connection.execute(select(*shown).order_by(planograms.c.name)))


def planogram_of(connection: Connection, bay_id: int) -> Planogram | None:
    stored = connection.scalar(select(planograms.c.plan).join(bays).where(bays.c.id == bay_id))
    return stored and _PLAN.validate_python(stored)


def set_up_bay(connection: Connection, store: Store, name: str, **changes: Any) -> StoreBay:
    """Like `save_bay`, with `planogram` given by name. A change of it has the bay's latest audit checked again."""
    before = save_bay(connection, store, name)
    if "planogram" in changes:
        wanted = changes.pop("planogram")
        changes["planogram_id"] = connection.scalar(select(planograms.c.id).where(planograms.c.name == wanted))
        if wanted and changes["planogram_id"] is None:
            raise NotFoundError(f"there is no planogram called {wanted}")
    bay = save_bay(connection, store, name, **changes)
    if bay.planogram_id != before.planogram_id:
        check_again(connection, audits.c.bay_id == bay.id)
    return bay


def check_again(connection: Connection, which: Any) -> None:
    connection.execute(audits.update().where(audits.c.is_latest, which).values(is_stale=True))
