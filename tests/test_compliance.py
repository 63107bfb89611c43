"""Planogram checks, shares and fixes, on audits that are written out by the tests."""

from dataclasses import replace

import pytest
from builders import audit_of, save, save_plan, shot_of
from hypothesis import given, settings
from hypothesis import strategies as st

import endcap
from endcap.core.product import Product

LETTERS = {"ok": ".", "empty": "E", "wrong_product": "W", "not_visible": "~", "unverified": "u"}


@pytest.fixture(scope="module")
def checked(packs, tmp_path_factory):
    """Products A to H have pack shots, and N has none."""
    folder = tmp_path_factory.mktemp("letters")
    for sku in "ABCDEFGH":
        save(folder / f"{sku}.png", shot_of(packs["tea"]))
    (folder / "products.csv").write_text("sku,name,price,weekly units\nA,Apples,2,10\nB,Beans,5,30\nN,Nuts,,\n")
    catalog, plan = endcap.Catalog(folder), tmp_path_factory.mktemp("plans") / "plan.csv"

    def checked(planned, seen, **options):
        seen = audit_of(*seen.split(";"), **options) if isinstance(seen, str) else seen
        return endcap.check(seen, save_plan(plan, *planned.split(";")), catalog)

    return checked


def statuses(result):
    return "".join(LETTERS[position.status] for position in result.compliance.positions)


@pytest.mark.parametrize(
    ("planned", "seen", "expected", "extras"),
    [
        ("A A B C", "A A B C", "....", []),
        ("A B C D E", "A F B C D E", ".....", ["F"]),
        ("A B C D E", "A C D E", ".E...", []),
        ("A B C D E", "A C B D E", ".WW..", []),
        ("A A B B C", "A _:2 B C", ".EE..", []),
        ("A B C D", "A ~:2 D", ".~~.", []),
        ("A B C D", "A ? C D", ".W..", []),
        ("A B C D", "A B|E C D", ".u..", []),
        ("A N C D", "A ? C D", ".u..", []),
        ("A N C D", "A C D", ".u..", []),
        ("A N C D", "A _ C D", ".E..", []),
        ("A/A B C", "A B C", ".E..", []),
        ("A B C", "A/A B C", "...", []),
        ("A B;C D;E F", "A B;_:2;E F", "..EE..", []),
        ("A B;C D;E F;G H", "A B;E F;C D;G H", "..WWWW..", []),
        ("A B;C D;E F;G H", "C D;E F", "~~....~~", []),
    ],
)
def test_each_planned_facing_gets_its_status(checked, planned, seen, expected, extras):
    result = checked(planned, seen)
    assert (statuses(result), [extra.sku for extra in result.compliance.extras]) == (expected, extras)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from("ABCDE"), min_size=3, max_size=12), st.data())
def test_one_stranger_anywhere_in_a_row_is_one_fault(checked, row, data):
    at = data.draw(st.integers(0, len(row)))
    result = checked(" ".join(row), " ".join([*row[:at], "F", *row[at:]]))
    assert [(fix.action, fix.found, fix.position) for fix in endcap.fixes(result)] == [("remove", "F", at + 1)]


def test_what_lies_beyond_the_photo_is_not_visible_and_left_out_of_the_figures(checked):
    result = checked("A B C D;E F G H", "C D;G H", runs_off=(True, False))
    found = result.compliance
    assert statuses(result) == "~~..~~.."
    assert (found.position.value, found.presence.value, found.coverage.value, found.absent) == (1, 1, 0.5, ())


def test_presence_shelf_position_and_facings_are_separate(checked):
    found = checked("A A B C;D E N", "A _ _ D;C E ?").compliance
    parts = found.presence, found.shelf, found.position, found.facings, found.coverage
    assert [(part.numerator, part.denominator) for part in parts] == [(4, 5), (2, 4), (2, 6), (3, 5), (6, 7)]
    assert found.absent == ("B",)


def test_another_bay_is_called_that(checked):
    found = checked("A B;C D", "E E F;G H H").compliance
    assert (found.verdict, found.position.value) == ("other_bay", None)
    assert "another bay" in found.notes[0].reason


def test_shelves_numbered_from_the_bottom_are_turned_with_a_note(checked):
    result = checked("G H;E F;C D;A B", "A B;C D;E F;G H")
    assert (statuses(result), result.compliance.positions[0].sku) == ("........", "A")
    assert "from the bottom" in result.compliance.notes[0].reason


def test_photos_that_contradict_each_other_leave_the_position_unverified(checked):
    before, after = audit_of("A _ C D"), audit_of("A B C D")
    assert statuses(checked("A B C D", replace(after, bays=before.bays + after.bays))) == ".u.."


def test_fixes_come_in_walking_order_and_are_ranked_by_lost_sales(checked):
    result = checked("A A C;D B E", "A _ C;D F E")
    assert [(fix.text, fix.shelf, fix.position, fix.lost_sales, fix.rank) for fix in endcap.fixes(result)] == [
        ("Refill 1 facing of Apples", 1, 2, 10, 2),
        ("Replace 1 facing of F with Beans", 2, 2, 150, 1),
    ]
    assert result.photos[0].gaps[0].planned_skus == ("A",)


def test_share_of_shelf_by_fronts_facings_and_length():
    products = Product("A", brand="Acme", category="Tea"), Product("B", brand="Bolt", category="Tea")
    rows = {(s.level, s.name): s for s in endcap.shares(audit_of("A/A A/A A/A B:2 B:2 ? _:2", products=products))}
    for a in rows["product", "A"], rows["brand", "Acme"]:
        ratios = a.front_facings, a.facings, a.length, a.length_with_gaps, a.facings_in_category
        assert [ratio.value for ratio in ratios] == [0.5, 0.6667, 0.375, 0.3, 0.6667]
    assert (rows["product", None].facings.numerator, rows["category", "Tea"].length.value) == (1, 0.875)


def test_a_written_planogram_matches_its_own_bay(checked, tmp_path):
    seen = audit_of("A A B/B B/B C/D", "E F F")
    for name in ("plan.csv", "plan.xlsx"):
        endcap.write_planogram(seen, tmp_path / name)
        slots = endcap.read_planogram(tmp_path / name).slots
        assert [(s.product.sku, s.shelf, s.position, s.tier) for s in slots] == [
            (f.sku, f.shelf, f.position, f.tier) for f in seen.facings
        ]
