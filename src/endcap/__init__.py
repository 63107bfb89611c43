"""Open store vision on an ordinary CPU.

catalog = endcap.Catalog("packs/")
result = endcap.audit("photos/", catalog)
endcap.write_results(result, "result/", catalog)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from endcap.baskets.files import fill_baskets as fill_baskets
    from endcap.baskets.files import fused_baskets as fused_baskets
    from endcap.baskets.shelf import SmartShelf as SmartShelf
    from endcap.baskets.walls import wall_baskets as wall_baskets
    from endcap.catalog.checks import CatalogReport as CatalogReport
    from endcap.catalog.checks import check_catalog as check_catalog
    from endcap.catalog.index import Catalog as Catalog
    from endcap.core.audit import Audit as Audit
    from endcap.core.baskets import Baskets as Baskets
    from endcap.core.errors import EndcapError as EndcapError
    from endcap.core.facing import Facing as Facing
    from endcap.core.tracks import Tracks as Tracks
    from endcap.core.traffic import Traffic as Traffic
    from endcap.evaluation.facings import evaluate as evaluate
    from endcap.io.audit_json import read_audit as read_audit
    from endcap.planogram.check import check as check
    from endcap.planogram.files import read_planogram as read_planogram
    from endcap.planogram.fixes import fixes as fixes
    from endcap.planogram.from_audit import write_planogram as write_planogram
    from endcap.planogram.shares import shares as shares
    from endcap.reports.baskets import write_baskets as write_baskets
    from endcap.reports.films import write_annotated_video as write_annotated_video
    from endcap.reports.finds import write_finds as write_finds
    from endcap.reports.journeys import write_journeys as write_journeys
    from endcap.reports.results import write_results as write_results
    from endcap.reports.traffic import write_traffic as write_traffic
    from endcap.scales.calibration import calibrate as calibrate
    from endcap.scales.calibration import convert_counts as convert_counts
    from endcap.shelf.audit import audit as audit
    from endcap.shelf.finding import find as find
    from endcap.shelf.identify import identify as identify
    from endcap.shoppers.camera import Camera as Camera
    from endcap.shoppers.depth.stills import heads as heads
    from endcap.shoppers.following import follow as follow
    from endcap.shoppers.site import SiteJourneys as SiteJourneys
    from endcap.shoppers.site import journeys as journeys
    from endcap.shoppers.tracking import recount as recount
    from endcap.shoppers.tracking import track as track
    from endcap.shoppers.tracking import track_detections as track_detections
    from endcap.synthetic.demo import demo as demo
    from endcap.synthetic.overhead.demo import demo_shoppers as demo_shoppers
    from endcap.synthetic.smart_shelf import demo_baskets as demo_baskets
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
        "SmartShelf": "baskets.shelf",
        "Baskets": "core.baskets",
        "Traffic": "core.traffic",
        "Tracks": "core.tracks",
        "Camera": "shoppers.camera",
        "track": "shoppers.tracking",
        "track_detections": "shoppers.tracking",
        "recount": "shoppers.tracking",
        "write_traffic": "reports.traffic",
        "write_annotated_video": "reports.films",
        "write_baskets": "reports.baskets",
        "calibrate": "scales.calibration",
        "convert_counts": "scales.calibration",
        "demo_baskets": "synthetic.smart_shelf",
        "wall_baskets": "baskets.walls",
        "write_journeys": "reports.journeys",
        "fused_baskets": "baskets.files",
        "heads": "shoppers.depth.stills",
        "follow": "shoppers.following",
        "SiteJourneys": "shoppers.site",
        "journeys": "shoppers.site",
        "demo_shoppers": "synthetic.overhead.demo",
        "fill_baskets": "baskets.files",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'endcap' has no attribute {name!r}")
        return getattr(import_module(f"endcap.{_HOMES[name]}"), name)
