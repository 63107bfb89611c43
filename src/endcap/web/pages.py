"""Fills a page's template. Whatever a user wrote is escaped, and times are shown in the store's zone."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from endcap.core.boxes import Box
from endcap.io.workbooks import Table, write_table, write_workbook
from endcap.reports.geometry import placed
from endcap.store.columns import now
from endcap.store.stores import Store
from endcap.web.navigation import menu

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    """Every template also has `request`, `access`, `store`, `home` (the store's path) and `may_write`."""
    access, store = request.state.access, getattr(request.state, "store", None)
    shared = {
        "request": request,
        "access": access,
        "store": store,
        "home": home_of(store) if store else "",
        "may_write": bool(access and (access.may_write(store.key) if store else access.may_write())),
        "menu": menu(request.url.path, home_of(store)) if store else [],
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)


def home_of(store: Store) -> str:
    return f"/stores/{quote(store.key)}"


def see(path: str) -> RedirectResponse:
    """The answer to a form."""
    return RedirectResponse(path, 303)


def picture(jpeg: bytes) -> Response:
    return Response(jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=3600"})


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/")


def refusal(request: Request, status: int, message: str) -> Response:
    if wants_page(request):
        return page(request, "refusal.html", status, status=status, message=message)
    return JSONResponse({"detail": message}, status)


def download(name: str, tables: Sequence[Table]) -> Response:
    """An .xlsx with a sheet for each table, or a .csv of the first."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"table{Path(name).suffix}")
        write_workbook(path, tables) if path.suffix == ".xlsx" else write_table(path, tables[0])
        headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return Response(path.read_bytes(), headers=headers, media_type=_XLSX if path.suffix == ".xlsx" else "text/csv")


@pass_context
def _local(context: Context, moment: datetime, layout: str | None = None) -> str:
    zone = context["store"].zone if context.get("store") else UTC
    there, today = moment.astimezone(zone), now().astimezone(zone).date()
    day = {0: "today", 1: "yesterday"}.get((today - there.date()).days, f"{there.day} {there:%b}")
    year = f" {there.year}" if abs((today - there.date()).days) > 300 else ""
    return there.strftime(layout) if layout else f"{day}{year} {there:%H:%M}"


def _span(length: timedelta | float | None) -> str:
    if length is None:
        return "no value"
    seconds = max(0, length.total_seconds() if isinstance(length, timedelta) else length)
    units = (("days", 86400, 2), ("h", 3600, 1.5), ("min", 60, 1.5), ("s", 1, 0))
    return next(f"{seconds / size:.0f} {unit}" for unit, size, least in units if seconds >= least * size)


def _crop(store_key: str, photo_id: int, box: Box) -> str:
    return f"/stores/{quote(store_key)}/photos/{photo_id}.jpg?box={','.join(str(round(edge)) for edge in box)}"


def _surroundings(box: Box) -> dict[str, object]:
    """A 4:3 frame around a box, and the box's place in it."""
    x0, y0, x1, y1 = box
    width = max(1.25 * (x1 - x0), 1.9 * (y1 - y0), 8)
    left, top, height = (x0 + x1 - width) / 2, (y0 + y1 - 0.75 * width) / 2, 0.75 * width
    inside = x0 - left, y0 - top, x1 - left, y1 - top
    return {"frame": (left, top, left + width, top + height), "place": placed(inside, width, height)}


_TEMPLATES = Environment(
    loader=PackageLoader("endcap.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
)
_TEMPLATES.globals |= {"placed": placed, "crop": _crop, "surroundings": _surroundings, "now": now}
_TEMPLATES.filters |= {
    "local": _local,
    "span": _span,
    "per_cent": lambda share, digits=0: "no value" if share is None else f"{share:.{digits}%}",
    "number": lambda value, digits=0: "no value" if value is None else f"{value:,.{digits}f}",
    "counted": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
    "sentence": lambda text: text[:1].upper() + text[1:],
}
