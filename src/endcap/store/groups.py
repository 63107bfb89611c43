"""Gathers packs that have no name by their look, across audits and stores."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from endcap.core.arrays import Array, Pixels
from endcap.io.images import jpeg_bytes
from endcap.models.features import VECTOR_DEPTH, describe, fitted
from endcap.models.matching import match_scores
from endcap.store.columns import now
from endcap.store.pictures import decoded
from endcap.store.schema import look_groups

_SAME_LOOK, _SAME_SISTER = 0.78, 0.93
_REMEMBERED, _COMPARED, _NEAR = 3000, 2, 0.6


@dataclass(frozen=True)
class Sample:
    """The clearest of some packs in one audit that look the same."""

    crop: Pixels
    vector: Array
    group_id: int | None
    """The stored group that it belongs to, if any."""


def recognised(connection: Connection, crops: list[Pixels], are_ambiguous: list[bool]) -> list[Sample]:
    crops = [fitted(crop) for crop in crops]
    looks = describe(crops)
    recent = select(look_groups.c.id, look_groups.c.vector).order_by(look_groups.c.last_seen.desc()).limit(_REMEMBERED)
    known = connection.execute(recent).all()
    vectors = np.frombuffer(b"".join(group.vector for group in known), "<f2").reshape(-1, VECTOR_DEPTH)
    nearness = looks.vectors @ vectors.T.astype(np.float32)
    near = [[known[n].id for n in np.argsort(-row)[:_COMPARED] if row[n] > _NEAR] for row in nearness]
    wanted = select(look_groups.c.id, look_groups.c.crop).where(
        look_groups.c.id.in_({one for ids in near for one in ids})
    )
    stored = {group.id: decoded(group.crop) for group in connection.execute(wanted)}
    theirs, rows = describe(list(stored.values())), {group_id: row for row, group_id in enumerate(stored)}
    samples = []
    for n, ids in enumerate(near):
        fits = [(match_scores(looks[n : n + 1], theirs[rows[i] : rows[i] + 1])[0], i) for i in ids if i in rows]
        score, best = max(fits, default=(0, 0))
        is_same = score >= (_SAME_SISTER if are_ambiguous[n] else _SAME_LOOK)
        samples.append(Sample(crops[n], looks.vectors[n], best if is_same else None))
    return samples


def join_group(connection: Connection, sample: Sample, photo_id: int) -> int:
    seen = {"last_seen": now(), "photo_id": photo_id}
    found = look_groups.update().where(look_groups.c.id == sample.group_id).values(seen)
    look = {"vector": sample.vector.astype("<f2").tobytes(), "crop": jpeg_bytes(sample.crop, 92)}
    fresh = look_groups.insert().values(waiting=0, **seen, **look)
    return int(
        connection.scalar(found.returning(look_groups.c.id))
        or connection.execute(fresh.returning(look_groups.c.id)).scalar_one()
    )
