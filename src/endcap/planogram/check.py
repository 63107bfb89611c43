"""Checks an audit against a planogram. No picture is read and no network runs."""

from collections import Counter, defaultdict
from dataclasses import replace

from endcap.catalog.index import Catalog, opened
from endcap.core.audit import Audit
from endcap.core.bay import Bay
from endcap.core.compliance import FREE_SPACE, Compliance, Extra, Planogram, Position, Ratio
from endcap.core.errors import EndcapError
from endcap.core.facing import Gap
from endcap.core.product import Problem
from endcap.core.progress import silent
from endcap.io.folders import PathLike
from endcap.planogram.files import read_planogram
from endcap.planogram.positions import BayCheck, Findings
from endcap.planogram.products import in_catalog_terms

_CHECKED = ("ok", "empty", "wrong_product")


def check(audit: Audit, planogram: Planogram | PathLike, catalog: Catalog | PathLike) -> Audit:
    """The audit with its `compliance`. Photos that were not joined are each laid against the planogram."""
    if not audit.bays:
        raise EndcapError("this audit holds no shelves to check; audit the photos again")
    catalog = opened(catalog, silent)
    plan = planogram if isinstance(planogram, Planogram) else read_planogram(planogram)
    plan = in_catalog_terms(plan, catalog.products.values())
    checkable = set(catalog.skus)
    fitting = {n: bay for n, bay in enumerate(audit.bays, start=1) if not _is_another(bay, plan, checkable)}
    notes = [*plan.warnings]
    notes += [
        Problem(bay.views[0].file, f"shows another bay than the planogram {plan.name}")
        for n, bay in enumerate(audit.bays, 1)
        if n not in fitting
    ]

    findings = {n: BayCheck(plan, bay, n, checkable).findings for n, bay in fitting.items()}
    if plan.may_count_from_bottom and len({slot.shelf for slot in plan.slots}) > 2:
        turned = plan.upside_down()
        others = {n: BayCheck(turned, bay, n, checkable).findings for n, bay in fitting.items()}
        if _right(others) > 1.5 * _right(findings) + 2:
            plan, findings = turned, others
            notes.append(
                Problem(plan.name, "its shelves seem to count from the bottom; results count them from the top")
            )

    plan = replace(plan, slots=tuple(slot for slot in plan.slots if slot.product != FREE_SPACE))
    positions = [
        _agreed([found.positions[slot] for found in findings.values()])
        or Position(
            slot.product.sku, slot.section, slot.shelf, slot.position, slot.tier, "not_visible", planned_box=slot.box
        )
        for slot in plan.slots
    ]
    extras = _distinct([found.extras for found in findings.values()])
    compliance = _scored(plan, positions, extras, list(fitting.values()), checkable, tuple(notes))
    return _informed(replace(audit, compliance=compliance), plan, findings)


def _is_another(bay: Bay, plan: Planogram, checkable: set[str]) -> bool:
    """Few of its packs are the planogram's, and few of the planogram's products are in it."""
    planned = {slot.product.sku for slot in plan.slots}
    ours = [facing for facing in bay.facings if planned & {facing.sku, *facing.candidates}]
    unnamed = sum(facing.status == "unknown" for facing in bay.facings)
    judged = len(bay.facings) - min(unnamed, sum(slot.product.sku not in checkable for slot in plan.slots))
    return judged >= 3 and len(ours) < 0.25 * judged and len({f.sku for f in ours}) <= 0.4 * len(planned & checkable)


def _right(findings: dict[int, Findings]) -> int:
    return sum(position.status == "ok" for found in findings.values() for position in found.positions.values())


def _agreed(readings: list[Position]) -> Position | None:
    """The best view of a position decides, unless two photos contradict each other."""
    best = max(readings, key=lambda p: (p.status in _CHECKED, p.status == "unverified"), default=None)
    if best and len({reading.status == "ok" for reading in readings if reading.status in _CHECKED}) > 1:
        return replace(best, status="unverified")
    return best


def _distinct(by_bay: list[list[Extra]]) -> list[Extra]:
    places: dict[tuple[object, ...], list[Extra]] = {}
    for extras in by_bay:
        here = defaultdict(list)
        for extra in extras:
            here[extra.section, extra.shelf, extra.after_position, extra.sku].append(extra)
        places = here | places
    return [extra for extras in places.values() for extra in extras]


def _scored(
    plan: Planogram,
    positions: list[Position],
    extras: list[Extra],
    bays: list[Bay],
    checkable: set[str],
    notes: tuple[Problem, ...],
) -> Compliance:
    by_sku = defaultdict(list)
    for position in positions:
        by_sku[position.sku].append(position)
    counts: Counter[str | None] = Counter()
    for bay in bays:
        counts |= Counter(facing.sku for facing in bay.facings)
    shelved = {(p.found, p.section, p.shelf) for p in positions} | {(e.sku, e.section, e.shelf) for e in extras}
    # Absence is known only when every place planned for the product was checked.
    settled = {sku for sku, own in by_sku.items() if all(p.status in _CHECKED for p in own)}
    present = [sku for sku in by_sku if counts[sku]]
    absent = tuple(sku for sku in by_sku if sku in settled and sku in checkable and not counts[sku])
    placed = [sku for sku in present if any((sku, p.section, p.shelf) in shelved for p in by_sku[sku])]
    enough = [sku for sku in present if counts[sku] >= len(by_sku[sku])]
    checked = sum(position.status in _CHECKED for position in positions)
    return Compliance(
        plan.name,
        "checked" if bays else "other_bay",
        tuple(positions),
        tuple(extras),
        presence=Ratio(len(present), len(present) + len(absent)),
        shelf=Ratio(len(placed), len({*placed} | (settled & {*present}))),
        position=Ratio(sum(position.status == "ok" for position in positions), checked),
        facings=Ratio(len(enough), len({*enough} | (settled & checkable))),
        coverage=Ratio(checked, len(positions)),
        absent=absent,
        notes=notes,
    )


def _informed(audit: Audit, plan: Planogram, findings: dict[int, Findings]) -> Audit:
    """The planogram also says what belongs in each gap, how large things are, and what they sell."""
    planned = {slot.product.sku: slot.product for slot in plan.slots}
    heights = {sku: product.height_mm for sku, product in planned.items() if product.height_mm}
    bays, photos = [], {photo.file: photo for photo in audit.photos}
    for number, bay in enumerate(audit.bays, start=1):
        belongs = findings.get(number, Findings()).gap_skus
        shelves = tuple(replace(shelf, gaps=_filled(shelf.gaps, belongs)) for shelf in bay.shelves)
        bays.append(replace(bay, shelves=shelves, mm_per_pixel=bay.mm_per_pixel or bay.scale_from(heights)))
        photos |= {
            view.file: replace(photos[view.file], gaps=_filled(photos[view.file].gaps, belongs)) for view in bay.views
        }
    products = {product.sku: product for product in audit.products} | planned
    return replace(audit, bays=tuple(bays), photos=tuple(photos.values()), products=tuple(products.values()))


def _filled(gaps: tuple[Gap, ...], belongs: dict[int, list[str]]) -> tuple[Gap, ...]:
    return tuple(
        replace(gap, planned_skus=tuple(belongs[gap.number]) if gap.number in belongs else None) for gap in gaps
    )
