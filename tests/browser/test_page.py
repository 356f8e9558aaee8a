"""The HTML report in a real Chromium, opened from disk: `nox -s report`."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from conformance.compare.diff import diff
from conformance.releases.table import RECIPES
from conformance.report import html
from conformance.report.changes import HEADINGS
from tests import factories
from tests.gated import gated_run


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "These tests need chromium on the PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. Afterwards it must have logged no error, shown no dialog and fetched nothing."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True)
    page, problems = context.new_page(), []

    def on_console(message):
        if message.type in ("error", "warning"):
            problems.append(message.text)

    def on_dialog(dialog):
        problems.append("dialog")
        dialog.dismiss()

    def on_request(request):
        if "/index.html" not in request.url:
            problems.append(request.url)

    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("dialog", on_dialog)
    page.on("request", on_request)

    def open_at(fragment="", run=None):
        path = tmp_path / "index.html"
        path.write_text(html.page(run or factories.small_run()), "utf-8")
        page.goto(f"{path.as_uri()}#{fragment}")
        return page

    yield open_at
    context.close()
    assert problems == []


def titles(page):
    return page.locator("tbody th a")


def test_the_first_screen_has_the_matrix_the_chart_and_the_scope(visit):
    page = visit()
    expect(titles(page)).to_have_count(3)
    expect(page.locator("tbody tr").nth(0).locator("td")).to_have_text(["×", "✓", "·"])
    expect(page.locator("tbody tr").nth(1).locator("td")).to_have_text(["–", "·", "!"])
    expect(page.locator(".figures td")).to_have_text(list("212" + "001" + "010"))
    expect(page.locator("#scope")).to_contain_text("6 cases on each · seed 7")


def test_search_and_filters_live_in_the_address(visit):
    page = visit()
    page.get_by_label("Kind").select_option("all")
    page.get_by_label("In release").select_option("2.6.2")
    page.get_by_label("Search").fill("ROUND pow")
    expect(titles(page)).to_have_text(["round moved"])
    page.reload()
    expect(titles(page)).to_have_text(["round moved"])
    expect(page.get_by_label("Search")).to_have_value("ROUND pow")


def test_the_keyboard_leads_to_a_finding_and_back(visit):
    page = visit()
    expect(titles(page)).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("breaks")
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h2")).to_have_text("sum breaks")
    page.go_back()
    expect(titles(page)).to_have_text(["sum breaks"])


def test_a_deep_link_marks_the_differing_elements_and_copies_the_repro(visit):
    page = visit("finding=pow-swaps")
    expect(page.locator("mark")).to_have_text(["1.0", "9.0"])
    page.get_by_role("button", name="Copy repro").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == factories.small_run().findings[0].repro


def test_hostile_text_stays_text(visit):
    page = visit("finding=odd-text")
    expect(page.locator("h2")).to_have_text(factories.HOSTILE)
    assert page.locator("img, a[href^=javascript]").count() == 0


def test_an_address_that_names_nothing_says_so(visit):
    expect(visit("finding=<b>").locator("h2")).to_have_text("This run has no such finding")
    expect(visit("view=constructor&release=9").locator(".empty")).to_have_text("No finding matches.")


def test_coverage_tells_absent_unsupported_and_not_run_from_passing(visit):
    expect(visit("view=coverage").locator("tbody td")).to_have_text(["34", "✓", "✓", "–", "u", "∅"])


def test_any_two_releases_of_a_small_run_compare(visit):
    page = visit("view=compare")
    expect(page.locator("details").first).to_contain_text("no promotion of these dtypes")
    page.get_by_label("From").select_option("3.3.1")
    expect(page.locator(".empty")).to_have_text("Choose two different releases.")
    page.get_by_label("To").select_option("2.4.2")
    expect(page.get_by_role("status")).to_contain_text("From 3.3.1 to 2.4.2")


def test_the_page_shows_the_counts_of_diff_and_of_the_gate(visit):
    run = gated_run()
    (gate,) = run.gates
    assert diff(run, gate.baseline, run, gate.release).counts() == gate.counts
    page = visit("view=compare", run)
    headings = [f"{HEADINGS[section]} ({count})" for section, count in gate.counts.items()]
    expect(page.locator("summary")).to_have_text([*headings, "May be chance (1)"])
    expect(page.get_by_text("confirmed regression", exact=True)).to_have_count(len(gate.regressions))
    page.get_by_role("link", name="garbage", exact=True).click()
    expect(page.locator("h2")).to_have_text("garbage")


def test_a_pair_that_a_large_run_leaves_out_leads_to_the_command(visit):
    releases = list(RECIPES)
    page = visit("view=compare&old=2.4.1&new=2.6.1", factories.run(releases))
    expect(page.locator(".notice code")).to_have_text("conformance diff 2.4.1 2.6.1")
    page.get_by_label("To").select_option(releases[-1])
    expect(page.get_by_role("status")).to_contain_text("No difference.")


def test_the_environments_are_stated(visit):
    expect(visit("view=about").get_by_role("region", name="Environments").locator("tbody tr")).to_have_count(
        3
    )


def test_a_large_run_is_small_fits_a_phone_and_goes_dark(visit, tmp_path):
    page = visit(run=factories.large_run())
    assert (tmp_path / "index.html").stat().st_size < 5_000_000
    expect(titles(page)).to_have_count(100)  # what keeps filtering instant
    page.get_by_label("Search").fill("op1999-")
    expect(titles(page)).to_have_count(1)
    page.set_viewport_size({"width": 375, "height": 700})
    for view in ["Coverage", "Compare", "About", "Findings"]:
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("[aria-current]")).to_have_text(view)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
