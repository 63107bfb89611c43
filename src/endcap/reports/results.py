"""Writes everything that an audit gives its reader."""

from functools import partial
from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.audit_json import write_audit
from endcap.io.folders import PathLike
from endcap.io.workbooks import write_table, write_workbook
from endcap.planogram.fixes import Fix, fixes
from endcap.planogram.shares import Share, shares
from endcap.reports import tables
from endcap.reports.drawings import draw, drawings
from endcap.reports.page import write_page


def write_results(audit: Audit, out: PathLike, catalog: Catalog | None = None, progress: Progress = silent) -> Path:
    """Write audit.json, the tables, the pictures and the report, whose path is returned.

    The photos are read again. With the catalogue, the report shows pack shots and the products that were not seen.
    """
    folder = Path(out)
    figures = write_figures(audit, folder)
    # Another audit's numbers mean other packs and other bays.
    for stale in (*folder.glob("unknown/group-*.sample.jpg"), *folder.glob("straightened/bay-*.jpg")):
        stale.unlink()
    drawn = each(partial(draw, folder=folder), list(drawings(audit)), progress, "Writing results")
    write_page(audit, catalog, *figures, drawn, folder / "report.html")
    return folder / "report.html"


def write_figures(audit: Audit, folder: Path) -> tuple[list[Fix], list[Share]]:
    """Whatever needs no photo."""
    to_fix, share = fixes(audit), shares(audit)
    write_audit(audit, folder / "audit.json", fixes=to_fix, shares=share)
    sheets = [tables.fixes(to_fix, audit), tables.shares(share, audit), tables.facings(audit), tables.gaps(audit)]
    for table in sheets:
        write_table(folder / f"{table.name.lower()}.csv", table)
    write_workbook(folder / "results.xlsx", [*sheets[:2], *tables.compliance(audit), *sheets[2:]])
    return to_fix, share
