"""The shopper pages and their API."""

from fastapi import APIRouter

from endcap.web.shoppers import api, compare, drawing, events, figures, footfall, rules, till

ROUTERS: list[APIRouter] = [part.router for part in (events, api, footfall, figures, compare, till, rules, drawing)]
