"""A scripted reviewer takes the public receipts through `heldout add` in Chromium, and what was sealed is read back.

On each receipt it boxes the address line by line, typing what OCR misread, and boxes the total, printed and
handwritten. It reloads half-way. Exits 1 when a target is missed.
"""

import io
import json
import os
import shutil
import sys
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import regex
from playwright.sync_api import expect, sync_playwright
from rapidfuzz import fuzz

from anonymise.folding import WORD, fold, key
from anonymise.scans.boxes import Scans
from anonymise.scans.ocr import Area
from anonymise.word_lists import listed
from app.cli import main
from app.importing import anonymising
from benchmarks.rig import report, scratch_team
from tests.support.browser import OFFLINE, drag, served
from vault.gate import open_cases

RECEIPTS = Path(__file__).resolve().parents[2] / "shared" / "data" / "receipts"
# Where a total is written by hand, in hundredths of the page.
HANDWRITTEN = {"102": (60, 86, 90, 91), "263": (70, 81, 96, 92), "252": (77, 96, 99, 99.5), "247": (64, 96.5, 98, 99.5)}
# Where OCR reads nothing of an address's first line, and how many words stand there.
UNREAD = {"245": ((11, 15.9, 86, 18.4), 8)}


def settle(page):
    expect(page.locator("#list")).to_have_attribute("aria-busy", "false")


def box(page, scan, area, words, choice, drawn):
    """Replaces the suggestions there with a box that says the words. Returns whether the page asked about the answer.

    The last `drawn` boxes are the reviewer's own.
    """
    rows, size = page.locator("#list li"), (scan.picture.width, scan.picture.height)
    outlines = page.locator(".box").evaluate_all(
        "all => all.map(({style}) => [style.left, style.top, style.width, style.height].map(parseFloat))"
    )
    others = [share_of(size, left, top, left + width, top + height) for left, top, width, height in outlines]
    for index in reversed(range(len(others) - drawn)):
        if area.holds_centre_of(others[index]) or others[index].holds_centre_of(area):
            rows.nth(index).get_by_role("button", name="Remove").click()
            del others[index]
    # A drag that starts in a box would move it.
    start, end = next(
        ((x, y), (area.right + 4 if x < area.left else area.left - 4, area.top + area.bottom - y))
        for reach in range(4, size[0], 4)
        for x in (area.left - reach, area.right + reach)
        for y in (area.top, area.bottom)
        if 0 < x < size[0] and not any(it.overlap(Area(x - 4, y - 4, x + 4, y + 4)) for it in others)
    )
    drag(page, size, start, end)
    expect(rows).to_have_count(len(others) + 1)
    expect(rows.last.locator("input")).to_be_focused()
    rows.last.locator("input").fill(words)
    settle(page)
    asked = rows.last.locator(".question").is_visible()
    while (questions := page.locator(".question:visible")).count():
        questions.last.locator(f"button[value={choice}]").click()
        settle(page)
    return asked


def share_of(size, *hundredths):
    return Area(*(round(share * side / 100) for share, side in zip(hundredths, size * 2, strict=True)))


def address_lines(scan, address, unread=None):
    """The lines that OCR read as part of the address, each with the words that really stand there."""
    words, matches, placed = regex.findall(r"[^ ,]+[ ,]*", address), [], {}
    if unread:
        placed[0, unread[1]] = share_of((scan.picture.width, scan.picture.height), *unread[0])
    stretches = list(combinations(range(len(words) + 1), 2))
    for line, area in scan.text.lines(0, len(scan.text.text)):
        read = key(fold(line))
        likeness, start, end = max((fuzz.ratio(read, key(fold("".join(words[a:b])))), a, b) for a, b in stretches)
        if likeness > 72 and len(read) > 3:
            matches.append((likeness * len(read), start, end, area))
    for _, start, end, area in sorted(matches, reverse=True):  # the best match has each word
        if all(end <= first or last <= start for first, last in placed):
            placed[start, end] = area
    starts = sorted(placed)
    for index, stretch in enumerate(starts):  # words that OCR lost go with the line before
        until = starts[index + 1][0] if index + 1 < len(starts) else None
        yield placed[stretch], "".join(words[stretch[0] if index else 0 : until]).strip()


def review(page, scan, receipt):
    settle(page)
    fields, name = receipt["fields"], Path(receipt["image"]).stem
    lines = list(address_lines(scan, fields["address"], UNREAD.get(name)))
    for drawn, (area, words) in enumerate(lines):
        box(page, scan, area, words, "change", drawn)
    totals = [area for line, area in scan.text.lines(0, len(scan.text.text)) if line.endswith(fields["total"])][-1:]
    if written := HANDWRITTEN.get(name):
        totals.append(share_of((scan.picture.width, scan.picture.height), *written))
    asked = sum(box(page, scan, area, fields["total"], "keep", drawn) for drawn, area in enumerate(totals, len(lines)))
    assert not page.locator("#problem").is_visible(), page.locator("#problem").inner_text()
    burnt = dict(
        page.locator("#list li").evaluate_all(
            "all => all.map(it => [it.querySelector('input').value, it.querySelector('output').value])"
        )
    )
    page.click("#check")
    return len(lines), len(totals), asked, " ".join(burnt.get(words, "") for _, words in lines)


def telling_words(address):
    """Those that say where it is, as "Jalan" and "Floor" do not."""
    frame = listed("street openings", "street endings", "units")
    return {key(word) for word in WORD.findall(address) if len(word) > 3} - frame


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
    *counts, burnt = zip(*done, strict=True)
    lines, totals, asked = map(sum, counts)
    same = sum(all(old[field] == new[field] for field in ("total", "date")) for old, new in pairs)
    moved = agreed = 0
    for receipt, (old, new), shown in zip(receipts, pairs, burnt, strict=True):
        is_gone = telling_words(old["address"]).isdisjoint(telling_words(new["address"]))
        agrees = key(shown) == key(new["address"])
        moved, agreed = moved + is_gone, agreed + agrees
        if not (is_gone and agrees):
            print(f"{receipt['id']}: {old['address']}\n  answer: {new['address']}\n  scan:   {shown}")
    figures = [
        ("Sealed with total and date unchanged", same, len(rows)),
        (f"Addresses wholly replaced, after {lines} corrected lines", moved, len(rows)),
        ("Addresses that read the same on the scan and in the answer", agreed, len(rows)),
        ("Boxed totals that the page asked about", asked, totals),
        ("Reloads that kept the work", int(is_kept), 1),
    ]
    for title, right, of in figures:
        report(title, f"{right} of {of}", "all", right == of)
    report("Errors in the page's script", str(len(errors)), "0", not errors)
    return not errors and all(right == of for _, right, of in figures)


if __name__ == "__main__":
    sys.exit(not run([json.loads(line) for line in (RECEIPTS / "cases.jsonl").read_text().splitlines()]))
