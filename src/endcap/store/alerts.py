"""An alert is queued in the transaction that opens or closes its gap, so that neither can be lost without the other."""

import uuid
from collections.abc import Iterable

from sqlalchemy import Connection, select

from endcap.store.columns import now
from endcap.store.schema import bays, channels, gaps, outbox, products, stores

ALERT_VERSION = 1


def use_channels(connection: Connection, names: Iterable[str]) -> None:
    """They are stored, so that a command that writes to the database queues alerts too."""
    connection.execute(channels.delete())
    for name in names:
        connection.execute(channels.insert().values(name=name))


def alert(connection: Connection, gap_id: int) -> None:
    if not (names := connection.scalars(select(channels.c.name)).all()):
        return
    about = stores.c.key, stores.c.name.label("store"), bays.c.name.label("bay"), bays.c.aisle, products.c.name
    joined = gaps.join(stores).join(bays, bays.c.id == gaps.c.bay_id).outerjoin(products, products.c.sku == gaps.c.sku)
    gap = connection.execute(select(gaps, *about).select_from(joined).where(gaps.c.id == gap_id)).one()
    what = f": {gap.name or gap.sku}" if gap.sku else ""
    text = f"{'Gap closed' if gap.closed_at else 'Gap'} at {gap.store}, {gap.bay}, shelf {gap.shelf}{what}"
    body = {
        "version": ALERT_VERSION,
        "id": str(uuid.uuid4()),
        "type": "gap.closed" if gap.closed_at else "gap.opened",
        "text": text.translate({ord("<"): "(", ord(">"): ")"}),  # Chat services take <...> for a link or a mention.
        "gap": gap.id,
        "store": gap.key,
        "product": gap.name,
        **{name: getattr(gap, name) for name in ("aisle", "bay", "shelf", "position", "sku", "facings", "outcome")},
        "first_seen": gap.first_seen.isoformat(),
        "closed_at": gap.closed_at and gap.closed_at.isoformat(),
    }
    connection.execute(outbox.insert(), [{"channel": name, "made_at": now(), "alert": body} for name in names])
