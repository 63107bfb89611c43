"""Product lists as spreadsheets save them."""

import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st

from endcap import EndcapError
from endcap.catalog.barcodes import read_gtin
from endcap.catalog.product_list import read_product_list
from endcap.core.product import Product
from endcap.io.numbers import read_number
from endcap.io.tables import read_text

seeded = settings(derandomize=True, deadline=None, max_examples=150)
CLEAN = "sku,name,gtin,height_mm,price\nA1,Crème brûlée,4006381333931,120.5,1.99\nB2,Süße Würstchen,,80,1234.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
PRODUCTS = [
    Product("A1", "Crème brûlée", "04006381333931", height_mm=120.5, price=1.99),
    Product("B2", "Süße Würstchen", height_mm=80, price=1234.5),
]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "products.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        products, problems = read_product_list(tmp_path / "products.csv")
        return products, [problem.reason for problem in problems]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        GERMAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\xa0").replace(",80,", ",8.0E+01,") + "Total,,,,1236.49\n",
        "sep=;\n" + GERMAN,
        "Product master, spring\n,,,,\n" + CLEAN + ",,,,\n",
        CLEAN.replace("sku,name,gtin,height_mm", " SKU ,Product Name,EAN,Height (mm)"),
        CLEAN.replace("4006381333931", '"=""4006381333931"""'),
        GERMAN.replace("1234,5", "1.234,50 €"),
        CLEAN.replace("1234.5", '"$1,234.50"'),
    ],
)
def test_every_way_of_saving_gives_the_same_products(read, content):
    assert read(content) == (PRODUCTS, [])


def test_a_workbook_gives_the_same_products(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "products.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["SKU", "Name", "GTIN", "height_mm", "Price"])
        sheet.write_row(3, 1, ["A1", "Crème brûlée", 4006381333931, 120.5, 1.99])
        sheet.write_row(4, 1, ["B2", "Süße Würstchen", None, 80, 1234.5])
    assert read_product_list(tmp_path / "products.xlsx") == (PRODUCTS, [])


def test_spoilt_barcodes_are_named_by_row(read):
    products, problems = read("sku,gtin\na,4.00638E+12\nb,'4006381333931\nc,4006381333932\n")
    assert [product.gtin for product in products] == [None, "04006381333931", None]
    assert [problem.split(" barcode ")[0] for problem in problems] == ["row 2:", "row 4:"]
    assert "lost digits" in problems[0]
    assert "check digit" in problems[1]


@pytest.mark.parametrize(
    "table",
    [
        "sku,upc_e\na,07838604",
        "sku,gtin,barcode type\na,07838604,UPC-E",
        "sku,gtin\na,07838604",
        "sku,upc-e\na,7838604",
    ],
)
def test_upc_e_is_expanded_not_padded(read, table):
    assert read(table) == ([Product("a", gtin="00078000003864")], [])


def test_an_ambiguous_number_is_left_unknown_unless_its_column_settles_it(read):
    products, problems = read("sku;price\na;1.234\n")
    assert products == [Product("a")]
    assert "row 2: price '1.234' could be" in problems[0]
    assert read("sku;price\na;1.234\nb;2,50\n")[0][0].price == 1234


def test_a_repeated_sku_is_reported(read):
    assert read("sku,name\na,One\na,One\nA,Two\n") == (
        [Product("a", "One")],
        ["row 4: A is also in row 2, which is the one used"],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("colour,size\nred,1\n", "no header row"),
        ("sku,name,price\na,Tea, green,1.5\n", "row 2 has more cells"),
        ("sku,price,price\n", "two columns"),
    ],
)
def test_a_list_that_cannot_be_trusted_is_refused(read, content, cause):
    with pytest.raises(EndcapError, match=cause):
        read(content)


@seeded
@given(st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_prices_survive_every_locale(cents, marks):
    assert read_number(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))) == cents / 100


@seeded
@given(st.integers(10**10, 10**12 - 1))
def test_exactly_one_check_digit_is_accepted_and_padding_is_immaterial(body):
    accepted = []
    for digit in range(10):
        try:
            accepted.append({read_gtin(f"{body}{digit}".zfill(width)) for width in (12, 13, 14)})
        except ValueError:
            continue
    assert [len(spellings) for spellings in accepted] == [1]


@seeded
@given(st.text('0123456789.,;"\n\t eE+-=a\0', max_size=60))
def test_any_text_is_read_or_refused_cleanly(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text("sku,gtin,price\n" + body)
    try:
        products, _ = read_product_list(path)
    except EndcapError as error:
        assert "fuzzed.csv" in str(error)
    else:
        assert all((p.sku or p.gtin) and (p.price is None or p.price >= 0) for p in products)


@given(st.text(st.characters(categories=["L", "S", "P"]), max_size=4), st.sampled_from(["utf-8", "utf-16"]))
@example("è\u2212", "utf-8")
def test_a_few_unusual_letters_are_never_taken_for_another_encoding(tmp_path_factory, letters, encoding):
    text = f"sku,name\n1,caff{letters}5\n"
    (path := tmp_path_factory.getbasetemp() / "letters.csv").write_bytes(text.encode(encoding))
    assert read_text(path) == text
