"""Moving about the page, on a desktop and on a phone."""

import pytest
from playwright.sync_api import expect

PHONE = 390
POSITION = "[scrollY, ...[...document.querySelectorAll('.scroll')].flatMap((frame) => [frame.scrollLeft, frame.scrollTop])]"
# An element in the viewport may still lie under the sticky column.
IS_UNCOVERED = """(element) => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


def test_search_and_filters_live_in_the_address(visit):
    page = visit()
    page.get_by_label("Kind").select_option("all")
    page.get_by_label("In release").select_option("2.6.2")
    page.locator("main").press("/")
    page.keyboard.type("ROUND pow")
    page.reload()
    expect(page.locator("tbody th a")).to_have_text(["Up to 2.6.2, round moved"])
    expect(page.get_by_label("Search")).to_have_value("ROUND pow")


@pytest.mark.parametrize(
    ("fragment", "links", "width"),
    [
        ("input=ordinary&release=3.3.1", "tbody th a", 1280),
        ("input=ordinary&release=3.3.1", "tbody th a", PHONE),
        ("view=compare&old=3.0.0&new=3.3.1", ".comparison details[open] li > a", 1280),
    ],
)
def test_back_and_reload_keep_the_scroll_the_rows_and_the_focus(visit, record, fragment, links, width):
    page = visit(fragment, record, width)
    page.locator(".more:visible").last.click()
    rows = page.locator(links).count()
    last = page.locator(links).last
    last.focus()
    position = page.evaluate(POSITION)
    assert max(position) > 1000
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_be_visible()
    assert page.evaluate("scrollY") == 0
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator(links)).to_have_count(rows)
        expect(last).to_be_focused()
        assert page.evaluate(POSITION) == position


@pytest.mark.parametrize(
    ("fragment", "release"),
    [("", "3.3.1"), ("fixed=2.3.0", "2.3.0"), ("view=coverage&release=2.0.0", "2.0.0")],
)
def test_a_phone_shows_the_name_of_the_chosen_or_newest_release_beside_any_row(
    visit, record, fragment, release
):
    page = visit(fragment, record, PHONE)
    name = page.get_by_role("columnheader", name=release)
    page.evaluate("document.querySelector('.scroll').scrollTop = 900; scrollTo(0, 1e6)")
    assert name.evaluate(IS_UNCOVERED)


@pytest.mark.parametrize(
    "fragment",
    ["", "view=coverage", "view=compare&old=2.6.2", "view=about", "finding=interpolate-weights-in-float32"],
)
def test_each_view_fits_a_phone(visit, record, fragment):
    assert visit(fragment, record, PHONE).evaluate("document.documentElement.scrollWidth") == PHONE


def test_the_environments_are_stated(visit):
    environments = visit("view=about").get_by_role("region", name="Environments")
    expect(environments.locator("tbody tr")).to_have_count(3)


def test_the_page_of_the_record_is_small_and_goes_dark(visit, record, report_of):
    assert report_of(record).stat().st_size < 6_000_000
    page = visit("", record)
    expect(page.locator("tbody tr")).to_have_count(100)  # what keeps filtering instant
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.emulate_media(color_scheme="light")
