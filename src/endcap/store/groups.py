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
    samples = []
    for row, nearness in enumerate(looks.vectors @ vectors.T.astype(np.float32)):
        ids = [known[n].id for n in np.argsort(-nearness)[:_COMPARED] if nearness[n] > _NEAR]
        near = connection.execute(select(look_groups.c.id, look_groups.c.crop).where(look_groups.c.id.in_(ids))).all()
        scores = match_scores(looks[row : row + 1], describe([decoded(one.crop) for one in near])) if near else [0]
        found = (
            near[int(np.argmax(scores))].id
            if max(scores) >= (_SAME_SISTER if are_ambiguous[row] else _SAME_LOOK)
            else None
        )
        samples.append(Sample(crops[row], looks.vectors[row], found))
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
