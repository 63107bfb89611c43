"""Opening hours, entrances, and the zone in front of each bay."""

from datetime import time, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from endcap.core.events import Name
from endcap.store.shoppers.gaps import watched_zones, zone_of
from endcap.store.shoppers.rules import Rules, Weekday, rules_of, save_rules
from endcap.store.shoppers.scope import Scope
from endcap.store.stores import bays_of
from endcap.web.access import Db, Readable, Writable
from endcap.web.pages import home_of, page, see
from endcap.web.shoppers.periods import Blank, Period

router = APIRouter(tags=["Shoppers"])


class _RulesForm(BaseModel):
    opens: time
    closes: time
    least_group: int = Field(ge=1, le=1000)
    closed_on: list[Weekday] = []
    entrances: list[Name] = []
    bay: list[Name] = []
    zone: list[Annotated[Name | None, Blank]] = []


@router.get("/api/stores/{store}/shoppers/rules")
def get_rules(store: Readable, database: Db) -> Rules:
    with database.reading() as connection:
        return rules_of(connection, store)


@router.put("/api/stores/{store}/shoppers/rules")
def put_rules(store: Writable, database: Db, rules: Rules) -> Rules:
    with database.writing() as connection:
        save_rules(connection, store, rules)
    return rules


@router.get("/stores/{store}/sensors/rules", include_in_schema=False)
def rules_page(request: Request, week: Period, saved: bool = False) -> Response:
    scope = Scope(week.connection, week.store, week.last - timedelta(90), week.last + timedelta(7))
    zones = watched_zones(scope)
    bays = {bay.name: zone_of(bay, {}, zones) for bay in bays_of(scope.connection, scope.store)}
    return page(request, "shoppers/rules.html", scope=scope, rules=scope.rules, zones=zones, bays=bays, saved=saved)


@router.post("/stores/{store}/sensors/rules", include_in_schema=False)
def rules_form(store: Writable, database: Db, form: Annotated[_RulesForm, Form()]) -> Response:
    zones = {bay: zone for bay, zone in zip(form.bay, form.zone, strict=False) if zone}
    put_rules(store, database, Rules(**form.model_dump(exclude={"bay", "zone"}), zones=zones))
    return see(f"{home_of(store)}/sensors/rules?saved=1")
