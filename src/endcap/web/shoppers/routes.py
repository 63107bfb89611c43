"""The shopper pages and their API."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
