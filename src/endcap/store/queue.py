"""Keeps an auditor at work beside the server. A photo that crashes or hangs it fails alone."""

import json
import subprocess
import sys
import threading
from contextlib import suppress

from sqlalchemy import case

from endcap.store.database import Database
from endcap.store.inbox import next_job
from endcap.store.schema import audits

_ATTEMPTS, _PATIENCE_S = 3, 3600


class AuditQueue:
    def __init__(self, database: Database) -> None:
        self._database, self._is_closed = database, False
        self._process: subprocess.Popen[str] | None = None

    def step(self) -> bool:
        """Runs one job, and says whether there was one."""
        audit_id = next_job(self._database)
        if audit_id is not None and (fault := self._run(audit_id)) and not self._is_closed:
            self._note_failure(audit_id, fault)
        return audit_id is not None

    def close(self) -> None:
        """An audit under way is done anew at the next start."""
        self._is_closed = True
        if self._process:
            self._process.kill()
            self._process.wait()

    def _run(self, audit_id: int) -> str | None:
        lines = [str(audit_id)]
        if self._process is None or self._process.poll() is not None:
            command = [sys.executable, "-P", "-m", "endcap.store.auditor"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            url = self._database.url.render_as_string(hide_password=False)
            lines.insert(0, json.dumps([str(self._database.folder), url]))
        assert self._process.stdin and self._process.stdout
        watchdog = threading.Timer(_PATIENCE_S, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        with suppress(BrokenPipeError):
            print(*lines, sep="\n", file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        watchdog.cancel()
        if not answer:
            return f"the audit stopped with status {self._process.wait()}, perhaps for lack of memory"
        fault: str | None = json.loads(answer)
        return fault

    def _note_failure(self, audit_id: int, fault: str) -> None:
        this = audits.update().where(audits.c.id == audit_id)
        with self._database.writing() as connection:
            connection.execute(this.values(attempts=audits.c.attempts + 1))
            state = case((audits.c.state == "waiting", "failed"), else_=audits.c.state)
            spent = this.where(audits.c.attempts >= _ATTEMPTS)
            connection.execute(spent.values(state=state, is_stale=False, advice=[{"file": "", "reason": fault}]))
