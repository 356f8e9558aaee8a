"""Each op by release, and what a cell opens."""

import pytest
from playwright.sync_api import expect

from conformance.report.page import coverage, findings


def test_absent_unsupported_and_not_run_are_told_from_passing(visit):
    expect(visit("view=coverage").locator("tbody td")).to_have_text(["34", "✓", "✓", "–", "u", "∅"])


@pytest.mark.parametrize("action", ["click", "tap"])
def test_a_few_passes_get_no_tick_and_the_cell_opens_its_counts(visit, record, action):
    page = visit("view=coverage&op=paddle.all", record)
    cell = page.get_by_role("button", name="all on 2.5.2")
    expect(cell).to_have_text("◔")
    getattr(cell, action)()
    expect(page.get_by_role("dialog")).to_contain_text(f"{record.coverage['paddle.all'].size} cases8 passed")


def test_the_keyboard_opens_a_cell_and_its_finding_and_comes_back(visit, record):
    page = visit("view=coverage&op=paddle.pow&release=2.5.0", record)
    page.get_by_role("link", name="pow", exact=True).focus()
    for key in ("Tab", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog h2")).to_have_text("pow on 2.4.2")
    page.locator("dialog [href='#finding=pow-swaps-operands']").press("Enter")
    expect(page.locator("article")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog h2")).to_have_text("pow on 2.4.2")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="pow on 2.4.2")).to_be_focused()


@pytest.mark.parametrize("fragment", ["view=coverage&q=paddle.nn.LSTM", "q=LSTM"])
def test_an_op_that_is_not_tested_says_so(visit, fragment):
    expect(visit(fragment).locator(".empty")).to_contain_text("not tested in this run")


def test_a_cell_fails_just_where_its_op_has_a_finding(record):
    with_finding = {
        (op, release)
        for finding in record.findings
        for ops, span in findings.ranges_of(finding, record)
        for op in ops
        for release in span.having("affected")
        # A program's finding also names its steps, whose own cases may all pass.
        if op in record.coverage and record.coverage[op].facets_blamed_on(finding.cause)
    }
    failing = {
        (op, release)
        for op, cells in coverage.coverage(record)["cells"].items()
        for release, (state, *_) in zip(record.release_names, cells, strict=True)
        if state in ("failing", "differs")
    }
    assert failing == with_finding
