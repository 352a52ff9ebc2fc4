"""Real Chromium, through Playwright."""

import io
import shutil
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import polars as pl
import pytest

from support.processes import require, unavailable

PATIENCE_MS = 120_000
_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


# Playwright keeps an event loop running, which other modules' asyncio.run could not bear.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    # The shell is the same engine, and opens a page for half the work of the whole browser.
    program = shutil.which("chromium-headless-shell") or require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def visit(browser):
    """Open an address in a new window. A script's error fails the test."""
    contexts, errors = [], []

    def opened(address, ready="main[aria-busy=false]", **options):
        options = {"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce"} | options
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto(address)
        page.wait_for_selector(ready)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors


def site_of(study, fragment=""):
    return f"{(study.folder / 'site' / 'index.html').as_uri()}#{fragment}"


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def go(page, fragment):
    """Change the view, and wait until it is drawn."""
    page.evaluate(
        """(fragment) => {
            history.pushState(null, "", `#${fragment}`);
            dispatchEvent(new Event("hashchange"));
        }""",
        fragment,
    )
    settle(page)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label, exact=True).click()
    return Path(started.value.path()).read_bytes()


def downloaded_table(page, like=None):
    """The page's CSV; or only its columns that are `like` an export's."""
    csv = io.BytesIO(download(page, "CSV"))
    if like is None:
        return pl.read_csv(csv, infer_schema_length=None)
    return pl.read_csv(csv, schema_overrides=like.schema).select(like.columns)


def serious_findings(page):
    return findings(page, ("serious", "critical"))


def findings(page, impacts=("minor", "moderate", "serious", "critical")):
    """What axe-core holds against the page as it stands."""
    if not _AXE.exists():
        unavailable("axe-core needs `npm ci`")
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=_AXE)
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (rule["id"], rule["nodes"][0]["html"], rule["nodes"][0]["failureSummary"])
        for rule in found
        if rule["impact"] in impacts
    ]


@contextmanager
def serving(server):
    with server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
