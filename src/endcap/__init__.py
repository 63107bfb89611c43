"""Open store vision on an ordinary CPU.

catalog = endcap.Catalog("packs/")
result = endcap.audit("photos/", catalog)
endcap.write_results(result, "result/", catalog)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from endcap.catalog.checks import CatalogReport as CatalogReport
    from endcap.catalog.checks import check_catalog as check_catalog
    from endcap.catalog.index import Catalog as Catalog
    from endcap.core.audit import Audit as Audit
    from endcap.core.errors import EndcapError as EndcapError
    from endcap.core.facing import Facing as Facing
    from endcap.evaluation.facings import evaluate as evaluate
    from endcap.io.audit_json import read_audit as read_audit
    from endcap.planogram.check import check as check
    from endcap.planogram.files import read_planogram as read_planogram
    from endcap.planogram.fixes import fixes as fixes
    from endcap.planogram.from_audit import write_planogram as write_planogram
    from endcap.planogram.shares import shares as shares
    from endcap.reports.finds import write_finds as write_finds
    from endcap.reports.results import write_results as write_results
    from endcap.shelf.audit import audit as audit
    from endcap.shelf.finding import find as find
    from endcap.shelf.identify import identify as identify
    from endcap.synthetic.demo import demo as demo
else:
    # Names load on first use, so that `endcap --help` does not wait for OpenCV.
    _HOMES = {
        "CatalogReport": "catalog.checks",
        "check_catalog": "catalog.checks",
        "Catalog": "catalog.index",
        "Audit": "core.audit",
        "Facing": "core.facing",
        "EndcapError": "core.errors",
        "evaluate": "evaluation.facings",
        "read_audit": "io.audit_json",
        "check": "planogram.check",
        "read_planogram": "planogram.files",
        "fixes": "planogram.fixes",
        "write_planogram": "planogram.from_audit",
        "shares": "planogram.shares",
        "find": "shelf.finding",
        "write_finds": "reports.finds",
        "write_results": "reports.results",
        "audit": "shelf.audit",
        "identify": "shelf.identify",
        "demo": "synthetic.demo",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'endcap' has no attribute {name!r}")
        return getattr(import_module(f"endcap.{_HOMES[name]}"), name)
