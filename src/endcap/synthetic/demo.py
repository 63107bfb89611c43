"""A drawn catalogue and shelf, put through the real audit."""

from dataclasses import dataclass
from pathlib import Path

from endcap.catalog.index import Catalog
from endcap.core.audit import Audit
from endcap.core.progress import Progress, silent
from endcap.io.folders import PathLike
from endcap.io.images import write_picture
from endcap.io.tables import write_csv
from endcap.reports.results import write_results
from endcap.shelf.audit import audit
from endcap.synthetic.bays import tidy_bay, write_labels
from endcap.synthetic.chance import Dice
from endcap.synthetic.demo_folder import claim_folder
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.optics import photographed
from endcap.synthetic.packs import Shape, draw_family
from endcap.synthetic.solids import pack_shot
from endcap.synthetic.stocking import in_sizes

_SHELVES: dict[str, tuple[Shape, float]] = {
    "Cereal": ("box", 280),
    "Snacks": ("bag", 240),
    "Juice": ("carton", 220),
    "Drinks": ("bottle", 260),
}
_SEED = 3


@dataclass(frozen=True)
class Demo:
    audit: Audit
    report: Path


def demo(out: PathLike = "endcap-demo", progress: Progress = silent) -> Demo:
    """Write `catalog/`, `photos/` and `labels.json` under `out`, and the audit's results beside them."""
    folder = Path(out)
    claim_folder(folder, "catalog", "photos", "labels.json", "audit.json")
    _draw(folder)
    catalog = Catalog(folder / "catalog", progress)
    result = audit(folder / "photos", catalog, progress=progress)
    return Demo(result, write_results(result, folder, catalog, progress))


def _draw(folder: Path) -> None:
    dice, shelves = Dice(_SEED), []
    products: list[tuple[str, str, str, str, int, int]] = []
    for category, (shape, height_mm) in _SHELVES.items():
        families = in_sizes([draw_family(dice, Typefaces(), 2, 400, shape) for _ in range(3)], height_mm, dice)
        shelves.append(families)
        listed = families[1:] if category == "Cereal" else families  # A rival's packs, which must stay unknown.
        for pack in (pack for family in listed for pack in family):
            sku, brand = f"E{101 + len(products)}", pack.name.split()[0]
            write_picture(folder / "catalog" / f"{sku}.png", pack_shot(pack, dice)[0].pixels)
            products.append((sku, pack.name, brand, category, round(pack.width_mm), round(pack.height_mm)))
    columns = ["sku", "name", "brand", "category", "width_mm", "height_mm"]
    write_csv(folder / "catalog" / "products.csv", columns, products)
    scene = tidy_bay(shelves, (2000, 1600), 1700, _SEED)
    write_picture(folder / "photos" / "bay.jpg", photographed(scene.pixels, dice, harshness=0.4))
    write_labels(folder / "labels.json", {"bay.jpg": scene}, {product[1]: product[0] for product in products})
