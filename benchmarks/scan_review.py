"""A scripted reviewer takes the public receipts through `heldout add` in Chromium, and what was sealed is read back.

On each receipt it boxes the address line by line, typing what OCR misread, and boxes the total, printed and
handwritten. It reloads half-way. Exits 1 when a target is missed.
"""

import io
import json
import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import expect, sync_playwright
from rapidfuzz import fuzz

from anonymise.folding import WORD, fold, key
from anonymise.scans.boxes import Scans
from anonymise.scans.ocr import Area
from app.cli import main
from app.importing import anonymising
from benchmarks.rig import report, scratch_team
from tests.support.browser import OFFLINE, drag, served
from vault.gate import open_cases

RECEIPTS = Path(__file__).resolve().parents[2] / "shared" / "data" / "receipts"
# Where a total is written by hand, in hundredths of the page.
HANDWRITTEN = {"102": (60, 86, 90, 91), "263": (70, 81, 96, 92), "252": (77, 96, 99, 99.5), "247": (64, 96.5, 98, 99.5)}


def settle(page):
    expect(page.locator("#list")).to_have_attribute("aria-busy", "false")


def box(page, scan, area, words, choice):
    """Replaces the boxes there with one that says the words. Returns whether the page asked about the answer."""
    rows, size = page.locator("#list li"), (scan.picture.width, scan.picture.height)
    outlines = page.locator(".box").evaluate_all(
        "all => all.map(({style}) => [style.left, style.top, style.width, style.height].map(parseFloat))"
    )
    for index, (left, top, width, height) in reversed(list(enumerate(outlines))):
        if area.overlap(share_of(size, left, top, left + width, top + height)) > 0.4:
            rows.nth(index).get_by_role("button", name="Remove").click()
    before, middle = rows.count(), (area.top + area.bottom) / 2
    for start in (area.top, area.bottom, middle):  # a corner may lie in the box of the line above
        drag(
            page,
            size,
            (max(area.left - 8, 2), start),
            (area.right + 4, area.top if start == area.bottom else area.bottom),
        )
        expect(page.locator("#list input:focus")).to_have_count(1)
        if rows.count() > before:
            break
    assert rows.count() > before
    rows.last.locator("input").fill(words)
    settle(page)
    asked = rows.last.locator(".question").is_visible()
    while (questions := page.locator(".question:visible")).count():
        questions.last.locator(f"button[value={choice}]").click()
        settle(page)
    return asked


def share_of(size, *hundredths):
    return Area(*(round(share * side / 100) for share, side in zip(hundredths, size * 2, strict=True)))


def address_lines(scan, address):
    """The lines that OCR read as part of the address, each with the words that really stand there."""
    words, done = address.split(), 0
    for line, area in scan.text.lines(0, len(scan.text.text)):
        stretches = [(a, b) for a in range(done, len(words)) for b in range(a + 1, len(words) + 1)]
        scored = [(fuzz.ratio(key(fold(line)), key(fold(" ".join(words[a:b])))), -a, b) for a, b in stretches]
        if scored and len(line) > 4 and max(scored)[0] > 72:
            _, start, end = max(scored)
            yield area, " ".join(words[done if done else -start : end])
            done = end


def review(page, scan, receipt):
    settle(page)
    fields, lines = receipt["fields"], list(address_lines(scan, receipt["fields"]["address"]))
    for area, words in lines:
        box(page, scan, area, words, "change")
    if stuck := page.locator("#problem").is_visible():  # OCR did not read some words at all, so no line says where
        missing = page.locator("#problem").inner_text()
        values = [it for it in fields.values() if any(f"“{word}”" in missing for word in WORD.findall(it))]
        assert values, missing
        for row, value in enumerate(values):
            box(page, scan, Area(30, 4 + 50 * row, scan.picture.width - 30, 40 + 50 * row), value, "change")
    totals = [area for line, area in scan.text.lines(0, len(scan.text.text)) if line.endswith(fields["total"])][-1:]
    if written := HANDWRITTEN.get(Path(receipt["image"]).stem):
        totals.append(share_of((scan.picture.width, scan.picture.height), *written))
    asked = sum(box(page, scan, area, fields["total"], "keep") for area in totals)
    assert not page.locator("#problem").is_visible(), page.locator("#problem").inner_text()
    page.click("#check")
    return len(lines), len(totals), asked, stuck


def reload(page):
    """Returns whether the progress, and the boxes of the page before, are still there."""

    def work():
        settle(page)
        boxes = page.locator("#list input").evaluate_all("all => all.map(it => it.value)")
        return page.locator("#progress").inner_text(), boxes

    page.click("#previous")
    before = work()
    page.reload()
    is_kept = work() == before
    page.click("#next")
    return is_kept


def run(receipts):
    scans = []
    with scratch_team() as team, sync_playwright() as playwright:
        team.suite("receipts", sealed_share=0, capabilities={"total": {"check": "number", "field": "total"}})
        rows = [
            {"input": f"Read receipt {number}.", "image": Path(it["image"]).name, "expected": it["fields"]}
            for number, it in enumerate(receipts)
        ]
        for it in receipts:
            shutil.copy(RECEIPTS / it["image"], team.home)
        (team.home / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with (
            patch.dict(os.environ, XDG_STATE_HOME=str(team.home / "state")),
            patch.object(anonymising, "Scans", lambda *given: scans.append(Scans(*given)) or scans[0]),
            patch.object(sys, "stdin", io.StringIO("yes\n")),
            served(lambda: main(["add", "receipts", str(team.home / "cases.jsonl")])) as (address, adding),
        ):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
            page, errors, done = browser.new_page(viewport={"width": 1500, "height": 950}), [], []
            page.on("pageerror", errors.append)
            expect.set_options(timeout=30_000)
            page.goto(address)
            for number, (scan, receipt) in enumerate(zip(scans[0].pages, receipts, strict=True)):
                if number == len(receipts) // 2:
                    is_kept = reload(page)
                done.append(review(page, scan, receipt))
                print(f"{receipt['id']}: corrected {done[-1][0]} lines, boxed {done[-1][1]} totals", flush=True)
            page.click("#seal")
            expect(page.locator("body")).to_contain_text("The review is finished")
            assert not adding.exception().code
        sealed = {case.input: case.expected for _, case in open_cases(team.vault, "receipts")}
    pairs = [(row["expected"], sealed[row["input"]]) for row in rows]
    for receipt, (old, new) in zip(receipts, pairs, strict=True):
        print(f"{receipt['id']}: {old['address']} → {new['address']}")
    lines, totals, asked, stuck = map(sum, zip(*done, strict=True))
    same = sum(all(old[field] == new[field] for field in ("total", "date")) for old, new in pairs)
    moved = sum(old["address"] != new["address"] for old, new in pairs)
    figures = [
        ("Sealed with total and date unchanged", same, len(rows)),
        (f"Addresses replaced, after {lines} corrected lines", moved, len(rows)),
        ("Boxed totals that the page asked about", asked, totals),
        ("Reloads that kept the work", int(is_kept), 1),
    ]
    for title, right, of in figures:
        report(title, f"{right} of {of}", "all", right == of)
    report("Errors in the page's script", str(len(errors)), "0", not errors)
    print(f"On {stuck} receipts the page named words that no box held, and the whole field was typed in a new box.")
    return not errors and all(right == of for _, right, of in figures)


if __name__ == "__main__":
    sys.exit(not run([json.loads(line) for line in (RECEIPTS / "cases.jsonl").read_text().splitlines()]))
