"""Planograms as people and programs save them."""

import json

import pytest
import xlsxwriter

import endcap
from endcap.core.product import Product
from endcap.planogram.products import in_catalog_terms

EXPECTED = [("A", 1, 1, 1), ("A", 1, 2, 1), ("B", 1, 3, 1), ("B", 1, 3, 2), ("C", 2, 1, 1)]
"""SKU, shelf, position and tier."""


def places(path, name=None):
    return [(s.product.sku, s.shelf, s.position, s.tier) for s in endcap.read_planogram(path, name).slots]


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("shelf,position,sku,facings,high\n1,1,A,2,1\n1,2,B,1,2\n2,1,C,1,1\n", "utf-8"),
        ("Shelf No;Order;SKU;Facings Wide;Facings High\r\n2;1;C;1;1\r\n1;20;B;1;2\r\n1;3;A;2;1\r\n", "utf-8-sig"),
        ("Café bay\n\nSHELF\tSKU\tFACINGS\tHIGH\nShelf 1\tA\t2\t\n\tB\t\t2\n\n\t\t\t\nShelf 2\tC\t\t\n", "utf-16"),
        ("shelf;x;sku;facings;high\nA;0,5;A;2,0;1\nA;20,5;B;1;2\nB;0;C;1;1\nTotal;;;4;\n", "cp1252"),
        ("shelf from bottom,sku,facings,high\n1,C,1,1\n2,A,2,1\n2,B,1,2\n", "utf-8"),
        ("shelf,position,sku,facings,high,flow\n0,2,A,2,1,RTL\n0,1,B,1,2,RTL\n1,1,C,1,1,RTL\n", "utf-8"),
    ],
)
def test_position_lists_as_people_save_them(tmp_path, text, encoding):
    assert places(saved(tmp_path / "Plan.CSV", text, encoding)) == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_merged_shelf_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "plan.xlsx") as book:
        book.add_worksheet().write("A1", "Spring range")
        sheet = book.add_worksheet()
        for row, cells in enumerate([["Shelf", "SKU", "Wide", "High"], [1, "A", 2], [None, "B", 1, 2], [2, "C"]]):
            sheet.write_row(row + 2, 1, cells)
    assert places(tmp_path / "plan.xlsx") == EXPECTED


def record(kind, **cells):
    by_column = {int(column[1:]): str(cell) for column, cell in cells.items()}
    return ",".join([kind, *(by_column.get(column, "") for column in range(1, max(by_column) + 1))])


def psa(*extra):
    """In centimetres, keyed by ID, with y upwards."""
    lines = [
        "PROSPACE SCHEMATIC FILE",
        record("Project", c1="Test", c3=1, c12=1),
        *(record("Product", c2=sku, c3=rf"{sku}\, large", c5=10, c6=20, c7=5, c33=2.5) for sku in "ABC"),
        record("Planogram", c1="Tea"),
        record("Fixture", c1=0, c4=0, c5=100, c6=10, c7=2),
        record("Position", c2="C", c4=0, c6=12, c14=1, c15=1),
        record("Fixture", c1=0, c4=0, c5=100, c6=60, c7=2),
        record("Position", c2="B", c4=20, c6=62, c14=1, c15=2),
        record("Position", c2="A", c4=0, c6=62, c14=2, c15=1),
        *extra,
    ]
    return "\r\n".join(lines)


def azure(product_id="A"):
    drawn = [(product_id, 1, 0, 30), ("A", 1, 10, 30), ("B", 1, 20, 30), ("B", 1, 20, 10), ("C", 2, 0, 80)]
    plan = {
        "products": [{"id": sku, "name": sku, "w": 10, "h": 20} for sku in "ABC"],
        "fixtures": [{"id": number, "x": 0, "y": 50 * number, "w": 100, "h": 2} for number in (1, 2)],
        "positions": [dict(zip(("productId", "fixtureId", "x", "y"), place, strict=True)) for place in drawn],
    }
    return json.dumps(plan)


def test_drawn_planograms_give_the_same_places(tmp_path):
    assert places(saved(tmp_path / "a.json", azure())) == places(saved(tmp_path / "a.psa", psa())) == EXPECTED
    product = endcap.read_planogram(tmp_path / "a.psa").slots[0].product
    assert (product.name, product.height_mm, product.price) == ("A, large", 200, 2.5)


def test_one_of_several_planograms_is_chosen_by_name(tmp_path):
    path = saved(tmp_path / "a.csv", "planogram,shelf,sku\nTea,1,A\nSoap,1,B\n")
    assert places(path, "soap") == [("B", 1, 1, 1)]
    with pytest.raises(endcap.EndcapError, match=r"holds 2 planograms.*'Tea', 'Soap'"):
        places(path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "shelf,sku,facings\n1,A,2\n1,B,many\n", "row 3: facings"),
        ("a.csv", "shelf,position,sku\n1,1,A\n1,1,B\n", "row 3: has the same place as row 2"),
        ("a.csv", "shelf,sku,facings\n1,A,99999999\n", "row 2: over the limit"),
        ("a.csv", "shelf,sku,facings\n1,A,1.5\n", "row 2: facings 1.5 is not a whole number"),
        ("a.csv", "shelf,sku,facings\n1,A,-2\n", "row 2: facings"),
        ("a.csv", "shelf,barcode\n1,4.00638E+12\n", "row 2"),
        ("a.csv", "sku,name\nA,Oats\n", "no header row"),
        ("a.csv", "shelf,sku\n", "no rows"),
        ("a.xlsx", "shelf,sku\n1,A\n", "cannot be read"),
        ("a.psa", "shelf,sku\n", "row 1: not a .psa file"),
        ("a.psa", psa(record("Position", c2="Z", c4=50)), "row 12: no Product has the key 'Z'"),
        ("a.psa", psa(record("Position", c2="A", c4="left")), "row 12: Position column 4"),
        ("a.json", azure("Z"), "position 1 names product Z"),
        ("a.json", "{}", "not an Azure planogram"),
        ("a.pdf", "", "not a kind of planogram"),
    ],
)
def test_a_bad_planogram_is_named_with_row_and_cause(tmp_path, name, text, cause):
    with pytest.raises(endcap.EndcapError) as error:
        endcap.read_planogram(saved(tmp_path / name, text))
    assert name in str(error.value)
    assert cause in str(error.value)


def test_products_join_by_sku_then_barcode_then_name(tmp_path):
    listed = [Product("Tea-1"), Product("036000291452", gtin="00036000291452"), Product("77", "Oat Milk 1 l")]
    text = "shelf,sku,barcode,name\n1,TEA-1,,\n1,X9,0036000291452,\n1,,,OAT MILK 1L\n1,Y,,Other\n"
    plan = in_catalog_terms(endcap.read_planogram(saved(tmp_path / "a.csv", text)), listed)
    assert [slot.product.sku for slot in plan.slots] == ["Tea-1", "036000291452", "77", "Y"]


def test_missing_facings_are_never_guessed_in_silence(tmp_path):
    plan = endcap.read_planogram(saved(tmp_path / "a.csv", "shelf,sku,facings\n1,A,2\n1,B,\n"))
    assert [warning.reason for warning in plan.warnings] == ["row 3: no facings, so 1 is assumed"]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["shelf", "sku", "facings"])
        sheet.write_row(1, 0, [1, "A"])
        sheet.write_formula(1, 2, "=1/0", value="#DIV/0!")
    with pytest.raises(endcap.EndcapError, match="row 2: facings '#DIV/0!'"):
        endcap.read_planogram(tmp_path / "a.xlsx")
