"""Driving the scan review page, by its requests or in Chromium."""

import json
import queue
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest.mock import patch
from urllib.error import HTTPError

from app.importing import anonymising

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def fetch(address, body=None):
    request = urllib.request.Request(address, None if body is None else json.dumps(body).encode())
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30)
    except HTTPError as refusal:
        return refusal


@contextmanager
def served(add):
    """Runs `add` until it waits for the page. Gives the page's address, and the command's eventual result."""
    addresses = queue.Queue()
    with patch.object(anonymising, "_open_page", addresses.put), ThreadPoolExecutor(1) as pool:
        ran = pool.submit(add)
        ran.add_done_callback(lambda _: addresses.put(None))
        address = addresses.get(timeout=600)
        assert address, ran.result().err
        try:
            yield address, ran
        finally:
            if not ran.done():
                with suppress(OSError):
                    fetch(f"{address}stop", {})


def drag(page, size, start, end):
    """Between two points of the scan, given in its own pixels."""
    scale = page.locator("#original").bounding_box()["width"] / size[0]
    page.locator(".view").first.evaluate("(view, top) => view.scrollTo(0, top)", start[1] * scale - 200)
    frame = page.locator("#original").bounding_box()
    page.mouse.move(frame["x"] + start[0] * scale, frame["y"] + start[1] * scale)
    page.mouse.down()
    page.mouse.move(frame["x"] + end[0] * scale, frame["y"] + end[1] * scale, steps=3)
    page.mouse.up()
