"""The pages in Chromium, on a demo store."""

import re

import cv2
import pytest
from builders import save, save_catalog, shelf_of
from playwright.sync_api import expect
from services import serving

from endcap.store.database import Database
from endcap.synthetic import store_demo
from endcap.web.app import create_app
from endcap.web.service import background_work

pytest_plugins = ["services"]
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=120_000)


@pytest.fixture
def open_page(browser):
    """Fails the test on a script's error, a failed request or one to another site."""
    faults = []

    def open_page(site, **options):
        page = browser.new_page(base_url=site, **options)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((site, "blob:")) or faults.append(request.url))
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def test_a_reps_visit_on_a_phone_and_the_review_after_it(open_page, packs, tmp_path):
    pixels = shelf_of(packs, [["oats", "rice-", "rice-", "tea"], ["soap", "tea", "tea", "rice"]]).pixels
    with Database(tmp_path / "data") as database, background_work(database, {}), serving(create_app(database)) as site:
        page = open_page(site, **PHONE, timezone_id="Europe/Rome")
        page.goto("/")
        page.get_by_role("textbox", name="Name").fill("Via Roma")
        expect(page.get_by_label("Time zone")).to_have_value("Europe/Rome")
        page.get_by_role("button", name="Add store").click()
        page.get_by_role("link", name="Add pack shots").click()
        shots = save_catalog(tmp_path / "packs", {sku: packs[sku] for sku in ("oats", "rice", "soap")})
        page.wait_for_load_state()
        page.get_by_label("Choose a folder").set_input_files(shots)
        expect(page.locator(".tiles a")).to_have_count(3)

        page.locator(".dock").get_by_text("Audit").click()
        page.wait_for_url("**/audits")
        page.get_by_label("Bay").fill("Cereal")
        page.get_by_label("Take a photo").set_input_files(save(tmp_path / "a.jpg", cv2.GaussianBlur(pixels, (0, 0), 7)))
        page.get_by_role("button", name="Audit 1 photo").click()
        expect(page.get_by_text("Please retake")).to_be_visible()
        page.get_by_label("Retake").set_input_files(save(tmp_path / "b.jpg", pixels))
        page.get_by_role("button", name="Audit 1 photo").click()
        page.get_by_role("button", name="Done").click()
        expect(page.get_by_text("1 of 1 done")).to_be_visible()

        page.get_by_role("button", name="More").click()
        page.get_by_role("link", name="Review").click()
        page.get_by_label("Belongs to the group").first.uncheck()
        page.get_by_label("Product").fill("Green tea")
        page.get_by_role("button", name="Add as new").click()
        expect(page.get_by_role("status")).to_contain_text("2 facings")
        page.get_by_role("status").get_by_role("button", name="Undo").click()
        expect(page.get_by_role("heading", name="3 facings")).to_be_visible()
        page.close()


def test_every_shelf_page_of_the_demo_fits_a_phone(open_page, tmp_path, monkeypatch):
    visits = store_demo._visits
    monkeypatch.setattr(store_demo, "_visits", lambda *given, **options: visits(*given, **options)[-4:-3])
    monkeypatch.setattr(store_demo.store_demo_shoppers, "fill", lambda *_: None)
    with Database(tmp_path) as database, serving(create_app(database)) as site:
        store_demo.fill_demo(database)
        page, seen = open_page(site, **PHONE), set()
        waiting = ["/stores", "/stores/via-roma/find?q=cereal", "/stores/via-roma/share?view=stores"]
        while waiting:
            if (kind := re.sub(r"\d+|=[^&]*|#.*|harbour-road|via-roma", "", path := waiting.pop())) not in seen:
                seen.add(kind)
                assert page.goto(path).ok, path
                assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], path
                links = page.eval_on_selector_all("a[href^='/stores/']", "all => all.map(a => a.getAttribute('href'))")
                waiting += [
                    link for link in links if not re.search(r"\.xlsx|\.jpg|footfall|shoppers|live|sensors", link)
                ]
        page.close()
    assert len(seen) >= 18
