"""The saved report, in a real browser."""

import pytest
from selenium.webdriver.common.by import By

from semantic_loop_functions.report_page.pages import report_page
from tests.support.browser import emulate
from tests.support.reports import MARKUP, campaign, loop_that_says, teams


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def test_a_saved_page_fits_a_phone_in_either_scheme_whatever_its_text(browser, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(report_page(loop_that_says(MARKUP + "w" * 120).overview()), encoding="utf-8")
    browser.get_log("browser")
    backgrounds = set()

    browser.get(file.as_uri())
    for scheme in ("light", "dark"):
        emulate(browser, 360, scheme)
        backgrounds.add(find(browser, "body").value_of_css_property("background-color"))

    assert len(backgrounds) == 2
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert MARKUP in find(browser, "#winning").text
    assert browser.get_log("browser") == []  # Whatever the content policy blocks is logged.


@pytest.mark.parametrize("tribe", ["bot", "social"])
def test_counts_units_and_warnings_fit_a_phone(browser, tmp_path, tribe):
    html = report_page(teams().overview(tribe=tribe))
    (file := tmp_path / "report.html").write_text(html, encoding="utf-8")
    emulate(browser, 390)
    browser.get(file.as_uri())

    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390


def test_no_heading_of_the_ranking_breaks_inside_a_word_on_a_phone(browser, tmp_path):
    loop, _ = campaign(days=1, history=3, objective="engagement")
    (file := tmp_path / "report.html").write_text(report_page(loop.overview()), encoding="utf-8")
    emulate(browser, 375)
    browser.get(file.as_uri())
    lines_of_the_word = """
        const text = arguments[0].firstChild, start = text.data.indexOf("Engagement");
        const word = new Range();
        word.setStart(text, start);
        word.setEnd(text, start + "Engagement".length);
        return word.getClientRects().length"""

    assert browser.execute_script(lines_of_the_word, find(browser, ".ranking th.figure")) == 1
