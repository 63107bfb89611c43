"""The menu. Its first four pages are the tabs on a phone."""

from dataclasses import dataclass

_GROUPS = {
    "Shop floor": [
        ("Today", "", "home"),
        ("Audit", "/audits", "camera"),
        ("Gaps", "/gaps", "gap"),
        ("Find", "/find", "search"),
        ("Trends", "/trends", "trend"),
    ],
    "Category": [
        ("Share of shelf", "/share", "pie"),
        ("Review", "/review", "check"),
        ("Catalogue", "/catalog", "box"),
        ("Planograms", "/planograms", "grid"),
    ],
    "Shoppers": [
        ("Footfall", "/footfall", "people"),
        ("Behaviour", "/shoppers", "funnel"),
        ("Live", "/live", "basket"),
    ],
    "Set-up": [("Store and bays", "/settings", "sliders"), ("Sensors", "/sensors", "pen")],
}


@dataclass(frozen=True)
class Link:
    group: str
    title: str
    path: str
    icon: str
    is_current: bool


def menu(path: str, home: str) -> list[Link]:
    pages = [(group, title, home + end, icon) for group, some in _GROUPS.items() for title, end, icon in some]
    tail = "/".join(path.split("/")[3:])
    current = max((one[2] for one in pages if f"{home}/{tail}/".startswith(f"{one[2]}/")), key=len)
    return [Link(*one, is_current=one[2] == current) for one in pages]
