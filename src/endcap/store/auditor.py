"""Audits what waits in the queue. The server runs it as a process of its own, which it hands one id at a time."""

import json
import logging
import os
import signal
import sys
from dataclasses import replace

from sqlalchemy import select

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit
from endcap.core.compliance import Planogram
from endcap.core.errors import EndcapError
from endcap.core.product import Problem
from endcap.planogram.check import check
from endcap.shelf.audit import audit as audit_photos
from endcap.store.catalog import IndexedCatalog
from endcap.store.database import Database
from endcap.store.drafts import Draft
from endcap.store.inbox import discard, folder_of, next_job
from endcap.store.planograms import planogram_of
from endcap.store.recording import finish_audit
from endcap.store.schema import audits
from endcap.store.settling import corrected_audit, settle

_NO_NAMES = Problem("", "no pack has a name, so the planogram was not checked: add pack shots, and take it again")
_log = logging.getLogger(__name__)


class Auditor:
    def __init__(self, database: Database) -> None:
        self._database, self._catalog = database, IndexedCatalog(database)

    def drain(self) -> None:
        while audit_id := next_job(self._database):
            self.run(audit_id)

    def run(self, audit_id: int) -> None:
        with self._database.reading() as connection:
            stored = connection.execute(select(audits).where(audits.c.id == audit_id)).first()
            if stored is None:  # Deleted as it waited.
                return
            plan = planogram_of(connection, stored.bay_id)
        if stored.state == "waiting":
            self._audit(audit_id, stored.photo_names, plan)
        elif stored.is_stale:
            self._check_again(audit_id, stored.bay_id)

    def _audit(self, audit_id: int, names: list[str], plan: Planogram | None) -> None:
        catalog = self._catalog.current()
        files = {str(folder_of(self._database, audit_id) / f"{n}.jpg"): name for n, name in enumerate(names)}
        audit = audit_photos(list(files), catalog, bay=True)
        if len(audit.photos) < len(files):
            raise EndcapError("a photo is no longer in the server's data folder")
        draft = Draft(self._database, _checked(audit, plan, catalog, is_fresh=True), files)
        with self._database.writing(alone=True) as connection:
            finish_audit(connection, audit_id, draft)
        discard(self._database, audit_id)

    def _check_again(self, audit_id: int, bay_id: int) -> None:
        catalog = self._catalog.current()
        with self._database.writing(alone=True) as connection:
            stale = audits.update().where(audits.c.id == audit_id).values(is_stale=False)
            if connection.scalar(stale.returning(audits.c.is_latest)):
                audit = corrected_audit(connection, audit_id)
                settle(connection, audit_id, _checked(audit, planogram_of(connection, bay_id), catalog))


def _checked(audit: Audit, plan: Planogram | None, catalog: Catalog | None, is_fresh: bool = False) -> Audit:
    """Packs that were found with no catalogue have no names, and would all seem to be the wrong product."""
    if plan and catalog and (is_fresh or audit.products):
        return check(replace(audit, warnings=tuple(w for w in audit.warnings if w != _NO_NAMES)), plan, catalog)
    return replace(audit, warnings=tuple(dict.fromkeys((*audit.warnings, _NO_NAMES)))) if plan else audit


def main() -> None:
    """Reads where the database is, then ids, and answers each with a line: null, or what went wrong."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server says when to stop, if only by dying.
    auditor = Auditor(Database(*json.loads(sys.stdin.readline())))
    for line in sys.stdin:
        fault = None
        try:
            auditor.run(int(line))
        except Exception as error:
            fault = str(error) if isinstance(error, EndcapError) else f"unexpected {type(error).__name__}"
            _log.warning("audit %s: %s", line.strip(), fault, exc_info=bool(os.environ.get("ENDCAP_DEBUG")))
        try:
            os.write(1, f"{json.dumps(fault)}\n".encode())
        except BrokenPipeError:
            return


if __name__ == "__main__":
    main()
