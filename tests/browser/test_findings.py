"""The list of findings, and the view of one."""

import pytest
from playwright.sync_api import expect

from conformance.record.search import Search
from tests import factories
from tests.factories import RIGHT, failing, finding

RELEASES = ["2.4.2", "2.6.2", "3.3.1"]


def titles(page):
    return page.locator("tbody th a")


@pytest.fixture(scope="module")
def run():
    """`wide` is fixed in outer before it is in add."""
    bad = failing("wide")
    wide = finding("wide", "XXX", RELEASES, ops=["paddle.add", "paddle.outer"], replaces=["old-id"])
    for release in RELEASES[1:]:
        wide.observations[release] = wide.observations[release].model_copy(update={"ops": ["paddle.add"]})
    findings = [
        wide,
        finding("empty-sum", ".XX", RELEASES, op="paddle.sum", input="edge"),
        finding("static-pow", "XX.", RELEASES, modes=["static"]),
        finding("by-luck", "X.X", RELEASES, symptom="crash", input="invalid").model_copy(
            update={"intermittent": True}
        ),
        finding("moved", "X..", RELEASES, kind="change"),
    ]
    cases = {"paddle.add": [(bad, bad, bad)], "paddle.outer": [(bad, RIGHT, RIGHT)]}
    return factories.run(
        RELEASES, cases | {op: [[RIGHT] * 3] for op in ("paddle.sum", "paddle.pow")}, findings
    )


def test_the_first_screen_has_the_matrix_the_chart_and_the_scope(visit):
    page = visit()
    expect(page.locator("tbody tr").nth(0).locator("td")).to_have_text(["×", "✓", "·"])
    expect(page.locator("tbody tr").nth(1).locator("td")).to_have_text(["–", "·", "!"])
    expect(page.locator(".figures td")).to_have_text(list("212" + "001" + "010"))
    expect(page.locator("#scope")).to_contain_text("6 cases on each · seed 7")


def test_the_filters_pick_by_input_mode_regression_and_fix(visit, run):
    page = visit("", run)
    expect(page.get_by_role("status")).to_contain_text("by input: 2 ordinary, 1 edge, 1 invalid")
    page.get_by_role("checkbox", name="edge").check()
    page.get_by_role("checkbox", name="invalid", exact=True).check()
    expect(titles(page)).to_have_text(["empty sum", "by luck"])
    page.get_by_role("combobox", name="Regressed in").select_option("2.6.2")
    expect(titles(page)).to_have_text(["empty sum"])
    expect(titles(visit("mode=static", run))).to_have_text(["static pow"])
    expect(titles(visit("fixed=3.3.1", run))).to_have_text(["static pow"])


def test_several_ops_can_be_chosen_and_removed(visit, run):
    page = visit("", run)
    for name in ("Tensor.sum", "paddle.outer"):
        page.get_by_label("Ops").fill(name)
        page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["wide", "empty sum"])
    page.get_by_role("button", name="Remove paddle.outer").click()
    expect(titles(page)).to_have_text(["empty sum"])


@pytest.mark.parametrize("fragment", ["op=paddle.outer", "q=outer"])
def test_an_op_has_its_own_range(visit, run, fragment):
    expect(visit(fragment, run).locator("tbody td")).to_have_text(["×", "✓", "·"])
    expect(visit(f"{fragment}&release=3.3.1", run).locator(".empty")).to_have_text("No finding matches.")


def test_neither_chance_nor_an_intended_change_reads_as_fixed(visit, run):
    expect(visit("q=luck", run).locator("tbody td")).to_have_text(["×", "~", "×"])
    expect(visit("kind=change", run).locator("tbody td")).to_have_text(["≠", "·", "·"])


@pytest.mark.parametrize("label", ["open in 2.4.2", "regressed in 3.0.0", "fixed in 2.5.0"])
def test_a_number_of_the_chart_leads_to_so_many_findings(visit, record, label):
    page = visit("input=edge&q=gradient&release=3.3.1", record)
    figure = page.locator(f".figures [aria-label$='{label}']")
    count = figure.inner_text()
    figure.click()
    expect(figure).to_have_attribute("aria-current", "true")
    expect(titles(page)).to_have_count(int(count))


@pytest.mark.parametrize(
    "query", ["F.layer_norm", "LayerNorm", "Tensor.pow", "pow 2.4.2", "BatchNorm2D 2.5 wrong"]
)
def test_search_finds_what_the_command_finds(visit, record, query):
    spellings = {op: matrix.exercised for op, matrix in record.coverage.items()}
    search = Search(query, record.release_names, spellings)
    wanted = [f"#finding={found.id}" for found in record.findings if search.matches(found)]
    page = visit(f"kind=all&q={query}", record)
    assert wanted
    # A finding has a row for each range that it has in the ops asked for.
    assert titles(page).evaluate_all("links => [...new Set(links.map(link => link.hash))]") == wanted


@pytest.mark.parametrize(
    ("fragment", "said"),
    [
        ("release=9", 'no release "9". It has: 2.4.2, 2.6.2, 3.3.1.'),
        ("input=plain", 'no input "plain"'),
        ("relase=3.3.1", 'no filter "relase"'),
        ("fixed=2.6.2&fixed=3.3.1", "only the first counts"),
        ("op=paddle.nn.LSTM", "paddle.nn.LSTM is not tested"),
        ("view=constructor", 'no view "constructor"'),
        ("view=compare&old=9", 'no old "9"'),
        ("view=coverage&cell=paddle.pow@9", "no cell"),
    ],
)
def test_a_bad_value_in_the_address_is_said(visit, run, fragment, said):
    expect(visit(fragment, run).get_by_role("alert")).to_contain_text(said)


def test_a_bad_value_can_be_removed_and_the_rest_stays(visit, run):
    page = visit("input=plain&input=edge", run)
    page.get_by_role("link", name="Remove it").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(titles(page)).to_have_text(["empty sum"])


def test_an_id_that_was_replaced_leads_to_the_range_of_each_op(visit, run):
    page = visit("finding=old-id", run)
    expect(page.locator("h2")).to_have_text("wide")
    expect(page.locator(".grid tbody th").nth(1)).to_contain_text("outer2.4.2, fixed by 2.6.2")
    expect(visit("finding=<b>", run).locator("h2")).to_have_text("This run has no such finding")


def test_a_deep_link_marks_the_differing_elements_and_copies_the_repro(visit):
    page = visit("finding=pow-swaps")
    expect(page.locator("mark")).to_have_text(["1.0", "9.0"])
    page.get_by_role("button", name="Copy repro").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == factories.small_run().findings[0].repro


def test_the_difference_in_a_long_array_is_marked_or_said_to_be_out_of_sight(visit):
    expected = "[..., 1.0, 2.0, 3.0, ...] from element 40 (float32, shape [99])"
    observed = {"later": "[..., 2.0, 7.0, 4.0, ...] from element 41", "hidden": expected.partition(" (")[0]}
    findings = [
        finding(name, "XXX", RELEASES, expected=expected, observed=text) for name, text in observed.items()
    ]
    run = factories.run(RELEASES, findings=findings)
    expect(visit("finding=later", run).locator("mark")).to_have_text(["7.0"])
    expect(visit("finding=hidden", run).locator(".answers")).to_contain_text(
        "did not keep the elements that differ"
    )


def test_hostile_text_stays_text(visit):
    page = visit("finding=odd-text")
    expect(page.locator("h2")).to_have_text(factories.HOSTILE)
    assert page.locator("img, a[href^=javascript]").count() == 0
