"""The shelf pages and their API."""

from endcap.web.shelves import api, audits, catalog, catalog_api, export, floor, review, shares, stores

ROUTERS = [module.router for module in (stores, audits, floor, shares, export, review, catalog, api, catalog_api)]
