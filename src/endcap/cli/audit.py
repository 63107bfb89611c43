"""The shelf audit."""

from pathlib import Path
from typing import Any

import click

import endcap
from endcap.cli import chain, options
from endcap.cli.console import counted, finish, progress, say
from endcap.cli.options import PATH
from endcap.io.files import ensure_writable
from endcap.io.folders import is_bucket


@click.command()
@click.argument("photos", nargs=-1, required=True)
@chain.out_option
@click.option("--planogram", type=PATH, help=options.PLANOGRAM_HELP)
@options.planogram_name
@click.option("--bay", is_flag=True, help="The photos overlap and show one bay: count each facing once.")
@options.stage_options
@chain.cluster_option
@chain.database_options
@click.option("--bay-name", help="The bay to record under. By default, each photo's folder names its bay.")
def audit(
    photos: tuple[str, ...],
    out: str,
    catalog: Any,
    planogram: Path | None,
    planogram_name: str | None,
    cluster: str | None,
    database: str | None,
    store: str | None,
    bay_name: str | None,
    **stages: Any,
) -> None:
    """Name every facing in shelf photos, find the gaps and check the planogram. PHOTOS may be s3:// addresses."""
    if planogram and not catalog:
        raise endcap.EndcapError("--planogram needs --catalog")
    if bay_name and not database:
        raise endcap.EndcapError("--bay-name needs --database")
    plan = endcap.read_planogram(planogram, planogram_name) if planogram else None
    with chain.opened_database(database, store) as opened_database:
        if cluster or any(map(is_bucket, (*photos, out, catalog))):
            from endcap.cluster.audit import audit_on_cluster

            run = audit_on_cluster(
                photos, out, catalog, cluster=cluster or "local", planogram=plan, progress=progress, **stages
            )
            result, report = run.audit, run.report
        else:
            ensure_writable(Path(out))
            opened = options.open_catalog(catalog) if catalog else None
            result = endcap.audit(photos, opened, progress=progress, **stages)
            result = endcap.check(result, plan, opened) if plan and opened else result
            report = str(endcap.write_results(result, out, opened, progress))
        options.summarise(result, report)
        if store:
            from endcap.cluster.recording import record_visits

            visits = record_visits(result, opened_database, store=store, bay=bay_name, progress=progress)
            say(f"Recorded {counted(len(visits), 'bay')} in {opened_database}, {sum(v.is_new for v in visits)} new")
    finish(result.failures)


COMMANDS = [audit]
