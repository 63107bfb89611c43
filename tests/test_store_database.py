from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from endcap.store.columns import metadata

pytest_plugins = ["services"]


def test_the_migrations_build_the_tables_that_the_code_expects(database, client):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "Not found" in client.get("/x", headers={"accept": "text/html"}).text
    assert "endcap_request_seconds" in client.get("/metrics").text
