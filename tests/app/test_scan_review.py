import io
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from PIL import Image

from anonymise.scans.ocr import choose_reader
from anonymise.scans.pages import pictures_of
from app.importing import anonymising
from tests.support.anonymising import seeded_surrogates  # noqa: F401
from tests.support.browser import OFFLINE, drag, fetch, served
from tests.support.databases import free_port
from vault.gate import open_cases


@pytest.fixture
def add(team, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    team.suite("receipts", sealed_share=0, capabilities={"total": {"check": "number", "field": "total"}})
    Image.new("RGB", (200, 100), "white").save(tmp_path / "scan.jpg")

    def call(*options, fields=None):
        row = {"input": "Read the receipt.", "image": "scan.jpg", "expected": fields or {"total": "1.00"}}
        (tmp_path / "cases.jsonl").write_text(json.dumps(row))
        return team.heldout("add", "receipts", tmp_path / "cases.jsonl", *options, stdin="yes\n")

    return call


@pytest.fixture
def reviewing(add):
    return lambda **options: served(lambda: add(**options))


def stored(team):
    return list(open_cases(team.vault, "receipts"))


def test_an_unreviewed_scan_is_refused(add, team):
    ran = add("--yes")
    assert ran.code == 1
    assert "--scans-as-is" in ran.err
    assert stored(team) == []


@pytest.mark.parametrize("statement", [("--scans-as-is", "Published by the shop"), ("--no-anonymise",)])
def test_a_statement_lets_a_scan_in_unchanged_and_marked_as_not_anonymised(add, team, tmp_path, statement):
    assert add("--yes", *statement).code == 0
    ((facts, case),) = stored(team)
    assert not facts.anonymised
    assert case.attachments[0].data == (tmp_path / "scan.jpg").read_bytes()


def test_the_page_needs_its_secret_address_and_every_page_checked(reviewing, team, monkeypatch):
    monkeypatch.setattr(anonymising, "choose_reader", lambda languages: None)
    with reviewing() as (address, ran):
        assert address.startswith("http://127.0.0.1:")
        assert fetch(f"{address[:-2]}/pages/0").status == 404
        assert fetch(f"{address}pages/0").headers["Cache-Control"] == "no-store"
        assert fetch(f"{address}pages/7").status == 400
        assert fetch(f"{address}pages/0", {"boxes": "none"}).status == 400
        assert fetch(f"{address}seal", {}).status == 422
    assert ran.result().code == 1
    assert "drawn by hand" in ran.result().err
    assert stored(team) == []


def test_stopping_keeps_the_work_until_it_is_sealed(reviewing, team, tmp_path, monkeypatch):
    monkeypatch.setattr(anonymising, "choose_reader", lambda languages: None)
    monkeypatch.setenv("HELDOUT_REVIEW_ADDRESS", str(port := free_port()))
    work = {"boxes": [{"area": [5, 5, 90, 40], "reads": "Quillfeather", "answer": None}], "checked": True}
    with reviewing() as (address, ran):
        assert address.startswith(f"http://127.0.0.1:{port}/")
        fetch(f"{address}pages/0", work)
    (saved,) = (tmp_path / "state").rglob("*.note")
    assert "Your work is saved" in ran.result().err
    with reviewing() as (address, ran):
        assert json.load(fetch(f"{address}pages"))[0].items() >= work.items()
        fetch(f"{address}seal", {})
        assert ran.result().code == 0
    assert (len(stored(team)), saved.exists()) == (1, False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers on all of 127.0.0.0/8")
def test_the_image_serves_the_page_on_the_port_that_compose_publishes(reviewing, monkeypatch):
    deploy = Path(__file__).parents[2] / "deploy"
    host, port = re.search(r"HELDOUT_REVIEW_ADDRESS=(\S+):(\d+)", (deploy / "Dockerfile").read_text()).groups()
    services = yaml.safe_load((deploy / "compose.yaml").read_text())["services"]
    assert services["cases"]["ports"] == [f"127.0.0.1:{port}:{port}"]
    monkeypatch.setattr(anonymising, "choose_reader", lambda languages: None)
    monkeypatch.setenv("HELDOUT_REVIEW_ADDRESS", f"{host}:{free_port()}")
    with reviewing() as (address, ran):
        assert address.startswith("http://127.0.0.1:")
        # A published port arrives at another of the container's addresses.
        assert fetch(f"{address.replace('127.0.0.1', '127.0.0.2')}pages/0").status == 200
    assert "shows originals, unencrypted" in ran.result().err


@pytest.fixture
def browser_page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1500, "height": 1200})
        browser.close()


@pytest.mark.slow
def test_a_real_receipt_is_reviewed_in_a_browser(shared_data, browser_page, reviewing, team, tmp_path):
    pytest.importorskip("rapidocr", reason="the scans extra is not installed")
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    receipts = map(json.loads, (shared_data / "receipts" / "cases.jsonl").read_bytes().splitlines())
    receipt = next(receipt for receipt in receipts if receipt["id"] == "sroie-604")
    whole = Image.open(shared_data / "receipts" / receipt["image"])
    top = whole.crop((0, 0, whole.width, whole.width))  # half the page is half the OCR
    top.save(tmp_path / "scan.jpg", comment=b"scanner serial", quality=95)
    unit, page, errors = top.width / 100, browser_page, []
    page.on("pageerror", errors.append)
    with reviewing(fields=receipt["fields"]) as (address, ran):
        page.goto(address)
        expect(page.locator("#check")).to_be_enabled()
        expect(page.locator("#seal")).to_be_disabled()
        rows = page.locator("#list li")
        suggested = [row.locator("input").input_value() for row in rows.all()]
        customer = next(index for index, reads in enumerate(suggested) if reads in receipt["text"].split("BILL TO")[1])

        shop = [index for index, reads in enumerate(suggested) if reads.split()[0] in receipt["fields"]["company"]]
        for index in sorted({customer, *shop}, reverse=True):
            rows.nth(index).get_by_role("button", name="Remove").click()
        boxes = rows.count() + 2
        drag(page, top.size, (15 * unit, 27 * unit), (85 * unit, 32.5 * unit))  # the shop's name
        expect(rows.last.locator("input")).to_have_value(receipt["fields"]["company"])
        drag(page, top.size, (80 * unit, 5 * unit), (95 * unit, 15 * unit))  # blank paper
        expect(rows).to_have_count(boxes)
        rows.last.locator("input").fill("<img src=x onerror=fail()>")
        expect(rows.last.locator("output")).to_contain_text("<")
        rows.last.locator("input").fill("")
        rows.last.locator("input").fill(total := receipt["fields"]["total"])
        rows.last.get_by_role("button", name="No, keep the answer").click()
        expect(rows.last.locator("output")).to_have_text(total)
        expect(page.locator("#answers dd").last).to_be_in_viewport()
        rows.last.locator("input").fill("")
        expect(page.locator("#check")).to_be_enabled()
        page.reload()
        expect(rows).to_have_count(boxes)
        page.click("#check")
        page.click("#seal")
        expect(page.locator("body")).to_contain_text("The review is finished")
        assert ran.result(timeout=60).code == 0

    ((facts, case),) = stored(team)
    (scan,) = case.attachments
    reading = "".join(choose_reader(None)(pictures_of(scan, "")[0]).text.split())
    assert facts.anonymised
    assert errors == []
    assert b"scanner serial" not in scan.data
    assert max(Image.open(io.BytesIO(scan.data)).getpixel((88 * unit, 10 * unit))) < 20
    assert suggested[customer].replace(" ", "") in reading
    assert case.expected["total"] == receipt["fields"]["total"]
    for field in ("company", "address"):
        new, old = (set(fields[field].replace(",", "").split()) for fields in (case.expected, receipt["fields"]))
        assert len(old - new) >= 4
        assert not any(word in reading for word in old - new if len(word) > 4)
        assert sum(word in reading for word in new - old) >= len(new - old) - 1  # OCR may misread one
