"""Headless Chromium, for printing the book and for testing the site."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

NAMES = ["chromium", "chromium-browser", "google-chrome"]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
SETTLED = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    await frame();  // in which a new window size takes effect
    // Skip to the end of each transition: one inside a folded element would never get there.
    for (const animation of document.getAnimations()) {
        if (animation instanceof CSSTransition) animation.finish();
    }
    await frame();
    await Promise.all([window.chartsDrawn, window.MathJax?.startup?.promise]);
    await document.fonts.ready;
    for (let i = 0; i < 3; i++) await frame();
    return true;
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else NAMES
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        raise SystemExit("Install Chromium, or set CHROMIUM to the path of Chrome or Chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def settle(page: Page) -> None:
    """Wait until the charts are drawn and the mathematics is set."""
    page.wait_for_function(SETTLED)  # which, unlike evaluate, has a time limit
