"""Follows each gap from audit to audit. One closes only on evidence: hidden or out of the picture, it stays open."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection, Row, or_, select

from endcap.core.arrays import Array, Boxes
from endcap.core.audit import Audit
from endcap.core.boxes import as_boxes, share_inside
from endcap.core.planes import bounds, zoom
from endcap.planogram.fixes import Fix
from endcap.store.alerts import alert
from endcap.store.registration import Packs, register
from endcap.store.schema import audits, facings, fixes, gaps, photos

Outcome = Literal["refilled", "ticked", "merged", "withdrawn"]
_SAME_PLACE, _FILLED, _TOO_FEW_PACKS = 0.4, 0.6, 4


def place_of(fix: Fix, photo_ids: dict[str, int]) -> dict[str, Any]:
    values = {name: getattr(fix, name) for name in ("section", "shelf", "position", "facings", "sku", "lost_sales")}
    return values | {"photo_id": photo_ids.get(fix.file or ""), "box": fix.box}


def close_gap(connection: Connection, gap_id: int, outcome: Outcome, at: datetime, by: str | None = None) -> None:
    still_open = gaps.update().where(gaps.c.id == gap_id, gaps.c.closed_at.is_(None))
    if connection.execute(still_open.values(closed_at=at, outcome=outcome)).rowcount:
        its_fixes = fixes.update().where(fixes.c.gap_id == gap_id, fixes.c.done_at.is_(None))
        connection.execute(its_fixes.values(done_at=at, done_by=by))
        alert(connection, gap_id)


def reopen_gap(connection: Connection, gap_id: int) -> None:
    connection.execute(gaps.update().filter_by(id=gap_id).values(closed_at=None, outcome=None))
    connection.execute(fixes.update().filter_by(gap_id=gap_id).values(done_at=None, done_by=None))
    alert(connection, gap_id)


class GapTracker:
    """For a bay's latest audit, whose facings are stored."""

    def __init__(self, connection: Connection, stored: Row[Any], audit: Audit, photo_ids: dict[str, int]) -> None:
        self._connection, self._stored, self._audit, self._photo_ids = connection, stored, audit, photo_ids
        self._plan = audit.compliance if audit.compliance and audit.compliance.verdict == "checked" else None
        self._packs, self._map = cache(self._read_packs), cache(self._find_map)

    def follow(self, refills: list[Fix]) -> dict[Fix, int]:
        """Opens, updates and closes gaps. Gives each refill its gap's id."""
        # One that was ticked off after the photo was taken is still in the photo, and is no new gap.
        current = or_(
            gaps.c.closed_at.is_(None), (gaps.c.closed_at > self._stored.taken_at) & (gaps.c.outcome == "ticked")
        )
        query = select(gaps).where(gaps.c.bay_id == self._stored.bay_id, current).order_by(gaps.c.first_seen, gaps.c.id)
        known, ids = self._connection.execute(query).all(), dict[Fix, int]()
        fits = {(gap.id, fix): fit for gap in known for fix in refills if (fit := self._fit(gap, fix)) >= _SAME_PLACE}
        for gap in known:  # The oldest goes first, so that when two gaps grow into one, its age is kept.
            own = sorted((fix for fix in refills if (gap.id, fix) in fits), key=lambda fix: -fits[gap.id, fix])
            if free := [fix for fix in own if fix not in ids]:
                ids[free[0]] = gap.id
                values = self._sighting(free[0]) | {"sku": free[0].sku or gap.sku}
                self._connection.execute(gaps.update().where(gaps.c.id == gap.id).values(values))
            elif outcome := ("merged" if own else self._outcome(gap)):
                close_gap(self._connection, gap.id, outcome, self._stored.taken_at)
        return ids | {fix: self._open(fix) for fix in refills if fix not in ids}

    def _open(self, fix: Fix) -> int:
        values = self._sighting(fix if fix.sku else replace(fix, sku=self._stood_there(fix)))
        values |= {"store_id": self._stored.store_id, "bay_id": self._stored.bay_id, "first_seen": values["last_seen"]}
        gap_id: int = self._connection.execute(gaps.insert().values(values).returning(gaps.c.id)).scalar_one()
        alert(self._connection, gap_id)
        return gap_id

    def _sighting(self, fix: Fix) -> dict[str, Any]:
        spot = {"part": fix.spot and fix.spot.bay, "bay_box": fix.spot and fix.spot.box}
        return place_of(fix, self._photo_ids) | spot | {"audit_id": self._stored.id, "last_seen": self._stored.taken_at}

    def _fit(self, gap: Row[Any], fix: Fix) -> float:
        if self._plan and (gap.section, gap.shelf, gap.sku) == (fix.section, fix.shelf, fix.sku):
            return 2 + 1 / (1 + abs(int(gap.position) - fix.position))
        if fix.spot is None or (there := self._moved(gap, fix.spot.bay)) is None:
            return 0
        if self._plan and self._planned(gap):  # Its neighbour's gap is another.
            return 0
        here = as_boxes(fix.spot.box)
        return float(max(share_inside(there, here)[0, 0], share_inside(here, there)[0, 0]))

    def _outcome(self, gap: Row[Any]) -> Outcome | None:
        if gap.audit_id == self._stored.id:  # The same photos, judged anew.
            return "withdrawn"
        if statuses := self._planned(gap):
            return None if "not_visible" in statuses else "refilled"
        for part, bay in enumerate(self._audit.bays, start=1):
            if (there := self._moved(gap, part)) is not None:
                x0, y0, x1, y1 = there[0]
                foot = as_boxes([x0, y0 + 0.6 * (y1 - y0), x1, y0 + 0.8 * (y1 - y0)])  # Packs may be shorter than it.
                if share_inside(foot, as_boxes([facing.box for facing in bay.facings])).sum() >= _FILLED:
                    return "refilled"
        return None

    def _planned(self, gap: Row[Any]) -> list[str]:
        positions = self._plan.positions if self._plan else ()
        return [p.status for p in positions if (p.section, p.shelf, p.sku) == (gap.section, gap.shelf, gap.sku)]

    def _stood_there(self, fix: Fix) -> str | None:
        """The one product that the audit before showed in a gap's place."""
        earlier = select(audits.c.id).where(audits.c.bay_id == self._stored.bay_id, audits.c.state == "done")
        earlier = earlier.where(audits.c.taken_at < self._stored.taken_at).order_by(audits.c.taken_at.desc())
        before = self._connection.scalar(earlier.limit(1))
        if not (fix.spot and before) or (matrix := self._map(before, 1, fix.spot.bay)) is None:
            return None
        packs = self._packs(before, 1)
        inside = np.flatnonzero(share_inside(bounds(matrix, packs.boxes), as_boxes(fix.spot.box)) > 0.5)
        labels = list({packs.labels[row] for row in inside.tolist()})
        return labels[0] if len(labels) == 1 and isinstance(labels[0], str) else None

    def _moved(self, gap: Row[Any], part: int) -> Boxes | None:
        matrix = self._map(gap.audit_id, gap.part, part) if gap.audit_id and gap.part else None
        return None if matrix is None else bounds(matrix, as_boxes(gap.bay_box))

    def _find_map(self, audit_id: int, old_part: int, part: int) -> Array | None:
        if audit_id == self._stored.id:
            return np.eye(3) if old_part == part else None
        old, new = self._packs(audit_id, old_part), self._packs(self._stored.id, part)
        if min(len(old.boxes), len(new.boxes)) >= _TOO_FEW_PACKS:
            return register(old, new)
        # A bay that is all but bare has nothing to go by, except that one photo was framed like the other.
        then = self._connection.scalars(select(photos.c.width).where(photos.c.audit_id == audit_id)).all()
        return zoom(self._audit.photos[0].width / then[0]) if len(then) == len(self._audit.photos) == 1 else None

    def _read_packs(self, audit_id: int, part: int) -> Packs:
        rows = self._connection.execute(select(facings).where(facings.c.audit_id == audit_id, facings.c.part == part))
        labelled = [(row.sku or row.group_id, row.bay_box) for row in rows]
        return Packs([label for label, _ in labelled], as_boxes([box for _, box in labelled]))
