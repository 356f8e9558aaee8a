"""The HTML report in a real Chromium, opened from disk: `nox -s report`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from conformance.api import record as api_record
from conformance.record import schema
from conformance.report import html
from tests import factories

WITH_API = ("2.4.1", "2.6.1", "3.2.0")  # Those of all releases would take long to compare.


@pytest.fixture(scope="session")
def context():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "These tests need chromium on the PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_context(
            permissions=["clipboard-read", "clipboard-write"], offline=True, has_touch=True
        )


@pytest.fixture(scope="session")
def record():
    return schema.read(Path(__file__).parents[2] / "reports" / "recorded" / schema.COMPRESSED_FILE)


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Gives the path of a run's report, which is written once."""
    written = []

    def path_of(run):
        if known := [path for other, path in written if other is run]:
            return known[0]
        path = tmp_path_factory.mktemp("report") / html.FILE
        apis = api_record.completed({}, [name for name in run.release_names if name in WITH_API])
        path.write_text(html.page(run, apis), "utf-8")
        written.append((run, path))
        return path

    return path_of


@pytest.fixture(scope="session")
def tab(context):
    """The one page that all tests use, and the list of what went wrong in it."""
    page, problems = context.new_page(), []

    page.set_default_timeout(15_000)

    def on_console(message):
        if message.type in ("error", "warning"):
            problems.append(message.text)

    def on_dialog(dialog):
        problems.append("dialog")
        dialog.dismiss()

    def on_request(request):
        if f"/{html.FILE}" not in request.url:
            problems.append(request.url)

    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("dialog", on_dialog)
    page.on("request", on_request)
    return page, problems


@pytest.fixture
def visit(tab, report_of):
    """Opens a report. Afterwards it must have logged no error, shown no dialog and fetched nothing."""
    page, problems = tab
    small_run = factories.small_run()

    def open_at(fragment="", run=small_run, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        # A new fragment does not load the page again, and the last view must not pass for the new one.
        page.evaluate("document.querySelector('main')?.replaceChildren()")
        page.goto(f"{report_of(run).as_uri()}#{fragment}")
        page.wait_for_selector("main > *")
        return page

    problems.clear()
    yield open_at
    assert problems == []
