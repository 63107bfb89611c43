"""The commands, as processes where that matters."""

import httpx2 as httpx
import pytest
from builders import save
from services import endcap_server, free_port, wait_for
from store_builders import post_photos

from endcap.store.inbox import folder_of
from endcap.store.queue import AuditQueue

pytest_plugins = ["services"]


def test_a_photo_acknowledged_just_before_a_kill_is_audited_once(database_url, shelf, tmp_path):
    port, photo = free_port(), save(tmp_path / "a.jpg", shelf.pixels)
    arguments = ["--data", tmp_path / "data", *(["--database", database_url] if database_url else [])]
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
        with endcap_server(port, *arguments) as server:
            client.put("/api/stores/roma", json={})
            assert post_photos(client, photo).status_code == 202
            server.kill()
        with endcap_server(port, *arguments) as server:
            wait_for(lambda: client.get("/api/stores/roma/audits").json()[0]["state"] != "waiting")
            assert not post_photos(client, photo).json()["is_new"]
            assert [(one["state"], one["facings"]) for one in client.get("/api/stores/roma/audits").json()] == [
                ("done", 8)
            ]
        assert server.returncode == 0


@pytest.mark.parametrize("database_url", [None])
def test_an_audit_that_keeps_failing_holds_up_no_other_and_can_be_tried_again(database, store, client, shelf, tmp_path):
    photos = [save(tmp_path / f"{quality}.jpg", shelf.pixels, quality=quality) for quality in (90, 95)]
    first, _ = [post_photos(client, photo).json()["id"] for photo in photos]
    (folder_of(database, first) / "0.jpg").write_bytes(b"")
    queue = AuditQueue(database)
    try:
        while queue.step():
            pass
    finally:
        queue.close()
    assert [one["state"] for one in client.get("/api/stores/roma/audits").json()] == ["done", "failed"]
    assert "Try again" in client.get(f"/stores/roma/audits/{first}").text
    assert post_photos(client, photos[0]).json()["is_new"]


def test_another_address_is_refused_until_there_is_an_account(run, tmp_path):
    status, _, messages = run("serve", "--data", tmp_path, "--allow-host", "shop.test")
    assert status == 2 and "endcap user" in messages


def test_accounts_and_backups(run, tmp_path):
    data = "--data", tmp_path / "data"
    assert run("backup", tmp_path / "copy.sqlite", *data)[0] == 2, "a slip in --data must not back up an empty store"
    assert run("user", "Rep", "--write", "Via Roma", "--password", "short", *data)[0] == 2
    assert run("user", "Rep", "--write", "Via Roma", "--read", "*", "--password", "a long password", *data)[0] == 0
    assert run("token", "till", "--read", "*", *data)[1].startswith("endcap_")
    assert run("backup", tmp_path / "copy.sqlite", *data)[0] == 0
    assert run("accounts", "--remove", "rep", *data)[1] == "till (token): read *\n"
    assert "rep (user): read *, write via-roma" in run("accounts", "--database", f"sqlite:///{tmp_path}/copy.sqlite")[1]


@pytest.mark.parametrize("database_url", [None])
def test_the_demo_keeps_out_of_a_real_store(run, database, store):
    status, _, messages = run("serve", "--demo", "--data", database.folder)
    assert status == 2 and "holds real stores" in messages
