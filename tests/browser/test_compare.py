"""The comparison of two releases, which must be that of `conformance diff`."""

import pytest
from playwright.sync_api import expect

from conformance import shipped
from conformance.api import record as api_record
from conformance.api.changes import api_changes
from conformance.compare.classify import Note
from conformance.compare.diff import diff
from conformance.record.schema import Section
from tests.factories import run_with_saved_models
from tests.gated import PAIR, gated_run

READ_CHANGES = """() => {
  for (const button of document.querySelectorAll(".more")) button.showRows(Infinity);
  return [...document.querySelectorAll(".comparison details:not(.api-changes) li")].map((item) => [
    item.firstChild.textContent,
    item.firstChild.hash ?? "",
    item.querySelector("div.faint").textContent,
    [...item.querySelectorAll(".ops a")].map((link) => link.textContent),
    item.querySelector("code.faint")?.textContent ?? "",
  ]);
}"""


def as_on_the_page(run, old, new):
    found = diff(run, old, run, new)
    found.new_bugs.sort(key=lambda change: change.note == Note.NEVER_WORKED.format(old=old))
    return [
        [
            change.title,
            change.finding and f"#finding={change.finding}",
            f"{change.cases:,} case{'' if change.cases == 1 else 's'}. {change.note}",
            [op.removeprefix("paddle.") for op in change.ops],
            change.example,
        ]
        for change in found.listed() + found.uncertain
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [("2.6.2", "3.3.1"), ("2.4.1", "2.6.1"), ("3.2.0", "2.1.1"), ("1.8.5", "2.3.1"), ("3.2.1", "3.2.2")],
)
def test_any_two_releases_of_the_record_compare_as_in_diff(visit, record, old, new):
    page = visit(f"view=compare&old={old}&new={new}", record)
    assert page.evaluate(READ_CHANGES) == as_on_the_page(record, old, new)
    expect(page.get_by_role("status")).to_contain_text(
        f"{diff(record, old, record, new).shared_cases:,} shared"
    )


def test_the_api_changes_are_those_of_diff_and_can_be_searched(visit, record):
    apis = api_record.read(shipped.recorded())
    changes = api_changes(apis["2.4.1"], apis["3.2.0"])
    page = visit("view=compare&old=2.4.1&new=3.2.0", record)
    page.evaluate(READ_CHANGES)
    assert page.locator(".api-changes li code").all_text_contents() == [change.api for change in changes]
    expect(page.get_by_role("status")).to_contain_text(f"API changes: {len(changes)}.")
    page = visit("view=compare&old=2.4.1&new=3.2.0&q=fluid", record)
    expect(page.locator(".api-changes li")).to_have_text(["paddle.fluid the module is gone removed"])


def test_a_gates_replays_count_and_regressions_stand_apart(visit):
    run = gated_run()
    page = visit("view=compare", run)
    assert page.evaluate(READ_CHANGES) == as_on_the_page(run, *PAIR)
    expect(page.get_by_role("status")).to_contain_text(f"New bugs: {run.gates[0].counts[Section.NEW_BUGS]}")
    expect(page.get_by_text("confirmed regression", exact=True)).to_have_count(len(run.gates[0].regressions))
    expect(page.locator("details", has_text="New bugs: in new APIs").locator("li > a")).to_have_text(
        ["in new api"]
    )
    page.locator("details", has_text="New bugs: regressions").get_by_role("link", name="garbage").click()
    expect(page.locator("h2")).to_have_text("garbage")


def test_it_has_the_filters_of_diff(visit, record):
    page = visit("view=compare&old=2.4.2&new=2.6.2&op=paddle.pow&input=ordinary&symptom=wrong-value", record)
    found = diff(record, "2.4.2", record, "2.6.2", ["paddle.pow"])
    wanted = found.only(lambda change: change.input == "ordinary" and change.symptom == "wrong-value")
    assert wanted.listed()
    expect(page.locator("details[open] li > a")).to_have_text([change.title for change in wanted.listed()])


def test_the_releases_are_chosen_on_the_page(visit):
    page = visit("view=compare")
    expect(page.locator(".comparison")).to_contain_text("no promotion of these dtypes")
    page.get_by_label("From").select_option("3.3.1")
    expect(page.locator(".empty")).to_have_text("Choose two different releases.")
    page.locator("[name=new]").select_option("2.4.2")
    expect(page.get_by_role("status")).to_contain_text("From 3.3.1 to 2.4.2")


def test_saved_models_compare_as_in_diff(visit):
    run = run_with_saved_models()
    changes = visit("view=compare", run).evaluate(READ_CHANGES)
    assert len(changes) == 3
    assert changes == as_on_the_page(run, "2.6.2", "3.3.1")
