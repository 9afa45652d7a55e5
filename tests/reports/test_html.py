import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from report_support import AWKWARD, HIDDEN, awkward_run, full_run, plain_run
from run_support import balanced, make_run, wrong_at

from robuststance.reports.html import MOST_EXAMPLES, comparison_html, run_html
from robuststance.results.comparison import compare
from robuststance.results.schema import GateResult, RuleResult

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
VISIBLE = "#example-list > li:visible"


@pytest.fixture(scope="module")
def tab():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not found and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    assert found, "CI must have Chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a page from a file; it may then neither log anything nor ask for anything."""

    @contextmanager
    def visit(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        events = []

        def record(event):
            events.append(getattr(event, "url", None) or str(event))

        for kind in "console", "pageerror", "request":
            tab.on(kind, record)
        tab.set_viewport_size(DESK)
        tab.emulate_media(color_scheme="light")
        tab.goto(path.as_uri())
        yield tab
        for kind in "console", "pageerror", "request":
            tab.remove_listener(kind, record)
        assert events == [path.as_uri()]

    return visit


@pytest.fixture(scope="module")
def full():
    return run_html(full_run(), GateResult((RuleResult("a rule", False, "the reason"),)))


def test_the_first_screen_answers_and_the_rest_follows(opened, full):
    with opened(full) as page:
        box = page.locator("#verdict").bounding_box()
        assert box["y"] + box["height"] < DESK["height"]
        first = page.inner_text("#verdict")
        for expected in "Not robust", "Gate FAILED", "swap:words=2 (22.2%)", "9.8%", "What next?":
            assert expected in first
        assert "the reason" in page.inner_text("#gate")
        charts = page.eval_on_selector_all("svg:visible", "all => all.map(svg => svg.ariaLabel)")
        assert len(charts) == 5
        assert charts[0].startswith("flip rate, %: search, 50.0; swap:words=2, 22.2")
        assert charts[1] == "flip rate, % by severity: 0, 0.0; 1, 5.6; 2, 22.2"
        headings = page.locator("#breakdowns h3").all_inner_texts()
        assert headings == ["By type", "By label", "By target", "By text length"]
        group = page.locator("#breakdowns figure:visible", has_text="NEG")
        assert group.locator("td").all_inner_texts() == ["15", "10", "10", "15"]
        attack = page.locator("#confusion figure", has_text="swap:words=2")
        assert attack.locator("td").all_inner_texts() == ["70", "30", "30", "70"]
        assert "40 of 180" in page.inner_text("#edits tbody tr")
        assert "All 1,000 lines" in page.inner_text("#sampling")


def test_examples_can_be_filtered_and_searched(opened, full):
    with opened(full) as page:
        assert page.inner_text("#shown") == "Showing 20 of 1,000 that match."
        page.select_option("[name=attack]", label="swap:words=2")
        page.select_option("[name=outcome]", "broken")
        assert page.inner_text("#shown") == "Showing 20 of 40 that match."
        page.click("#more")
        assert page.locator(f"{VISIBLE} ins").all_inner_texts() == [" swap:words=2"] * 40
        page.fill("[type=search]", "ABOUT case33x")
        assert page.locator(VISIBLE).count() == 1
        page.select_option("[name=outcome]", "held")
        assert page.inner_text("#shown") == "No example matches."
        page.fill("[type=search]", "")
        page.select_option("[name=attack]", "")
        page.select_option("[name=outcome]", "no-label")
        assert page.inner_text("#shown") == "Showing 3 of 3 that match."


def test_it_follows_a_dark_scheme_and_fits_a_phone(opened, full):
    def brightness(selector, part):
        colour = page.eval_on_selector(selector, f"node => getComputedStyle(node).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    with opened(full) as page:
        assert brightness("body", "backgroundColor") > 200 > 110 > brightness("svg text", "fill")
        page.emulate_media(color_scheme="dark")
        assert brightness("body", "backgroundColor") < 50 < 150 < brightness("svg text", "fill")
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("#attacks svg:visible text").first.bounding_box()["height"] >= 10


@pytest.mark.parametrize(
    "make",
    [
        lambda: run_html(awkward_run(), GateResult((RuleResult(AWKWARD, False, AWKWARD),))),
        lambda: comparison_html(compare([awkward_run(), awkward_run("b", broken=2)])),
    ],
    ids=["run", "comparison"],
)
def test_markup_in_the_data_stays_text(opened, make):
    html = make()
    assert not set(HIDDEN) & set(html)
    with opened(html) as page:
        assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [
            None,
            1,
            0,
        ]
        assert "<script>window.ran=1</script>" in page.inner_text(VISIBLE)
        page.fill("[type=search]", "<img src=x")
        assert page.locator(VISIBLE).count() > 0
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_comparison_names_the_winner_and_filters_the_lost_rows(opened):
    comparison = compare([plain_run(model="old", broken=40), plain_run(model="new")])
    with opened(comparison_html(comparison)) as page:
        assert "new breaks least often" in page.inner_text("#verdict")
        assert "-21.1*" in page.inner_text("#differences")
        assert page.locator("#models > h3").all_inner_texts() == ["new", "old"]
        page.fill("[type=search]", "text 12")
        assert "new holds, old answers con" in page.inner_text(VISIBLE)


def test_a_notebook_gets_a_working_page_and_keeps_its_own_style(opened):
    notebook = f"<!DOCTYPE html><link rel=icon href=data:,>{plain_run(broken=7)._repr_html_()}"
    with opened(notebook) as page:
        assert page.evaluate("[document.styleSheets.length, document.scripts.length]") == [0, 0]
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Examples").click()
        frame.locator("[name=outcome]").select_option("broken")
        assert frame.locator(VISIBLE).count() == 7


def test_a_large_run_is_sampled_the_same_way_each_time_and_says_so():
    run = plain_run(4_000, broken=100, seed=5)
    html = run_html(run)
    assert (
        f"A sample of {MOST_EXAMPLES:,} of the run's 4,000 lines, drawn at random (seed 5)" in html
    )
    assert html.count('data-outcome="broken"') == 100
    assert html == run_html(run)


def test_texts_that_swell_when_escaped_stay_under_ten_megabytes():
    gold = balanced(800)
    long = ["\u200b" * 500] * 800
    columns = {"text": long, "second": long, "target": long}
    html = run_html(make_run(gold, gold, {"typo": wrong_at(gold, range(600))}, columns=columns))
    assert 1_000_000 < len(html.encode()) < 10_000_000
    assert f"A sample of {html.count('data-outcome=')} of the run's 800 lines" in html


def test_a_run_with_no_variant_still_makes_a_page():
    gold = balanced(10)
    assert "No verdict" in run_html(make_run(gold, gold, {"typo": [None] * 10}))
