"""How the site treats any notebook, tried on the specimen page that conftest.py makes."""

import json

import pytest
from playwright.sync_api import expect

from booktools.browser import settle
from booktools.cells import chart_html

pytestmark = pytest.mark.site


def chart(page, name):
    return page.locator(f"figure[aria-label='{name}']")


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    settle(page)


def test_nothing_is_cramped_or_cut_off(specimen, visit, faults):
    assert not faults(visit(specimen), widths=(1280, 700, 390, 360))


def test_the_faults_are_noticed(specimen, visit, faults):
    page = visit(specimen, 360)
    page.add_style_tag(content=".sentence { white-space: pre !important; color: #eee }")
    page.add_style_tag(content="td { text-align: left !important } .number { translate: 40px }")
    page.add_style_tag(content="p { overflow: hidden } .equation { width: 100%; overflow: hidden }")
    chart(page, "facet").locator("[aria-label^=X-axis]").first.evaluate("axis => axis.remove()")
    assert set(faults(page, [360], ["light"])[360, "light"]) == {
        "cut off with no sign",
        "equation number cut",
        "faint text",
        "header not over its column",
        "panel with no x axis",
        "sentence cut",
    }


def test_panels_stack_on_a_phone_each_with_its_axes(specimen, visit):
    page = visit(specimen)
    panels = {"concat": 3, "borrowed axis": 2, "facet": 4, "small facets": 4, "grid": 4}
    lefts = "axes => axes.map(axis => Math.round(axis.getBoundingClientRect().left))"
    for width in [1280, 390, 360]:
        resize(page, width)
        for name, count in panels.items():
            x_axes = chart(page, name).locator("[aria-label^=X-axis] .role-axis-domain")
            columns = len(set(x_axes.evaluate_all(lefts)))
            assert (columns > 1) == (width == 1280), (name, width)
            if width < 1280:
                y_axes = chart(page, name).locator("[aria-label^=Y-axis]")
                assert x_axes.count() == y_axes.count() == count, (name, width)


def test_thumbnails_keep_their_places_on_a_phone(specimen, visit):
    x_axes = chart(visit(specimen, 360), "thumbnails").locator("[aria-label^=X-axis]")
    tops = x_axes.evaluate_all("axes => axes.map(axis => axis.getBoundingClientRect().top)")
    assert len(tops) == 4 and len(set(tops)) == 1


def test_what_scrolls_says_which_side_is_hidden(specimen, visit):
    page = visit(specimen, 360)
    table = page.locator(".text_html:has(table)")
    expect(table).to_have_attribute("data-more", "right")
    assert "Scroll" in table.evaluate("box => getComputedStyle(box, '::after').content")
    table.evaluate("box => box.scrollLeft = 9999")
    expect(table).to_have_attribute("data-more", "left")
    assert page.locator(".equation .number").all_inner_texts() == ["(Eq. 6)", "(7)"]
    resize(page, 1280)
    expect(page.locator(".text_html[data-more], .math[data-more]")).to_have_count(0)


def test_turning_the_phone_keeps_what_the_reader_has_set(specimen, visit):
    page = visit(specimen, 360)
    controls, radio = chart(page, "controls"), chart(page, "radio")
    controls.locator("input").fill("77")
    controls.locator(".role-mark path").nth(2).click()
    radio.locator("input[value=b]").check()
    before = controls.locator("svg").get_attribute("width")
    resize(page, 740)
    assert controls.locator("svg").get_attribute("width") != before
    expect(controls.locator("input")).to_have_value("77")
    expect(controls.locator("input + span")).to_have_text("77 square px")
    marks = "dots => dots.map(dot => [dot.__data__.size, dot.__data__.fill])"
    drawn = controls.locator(".role-mark path").evaluate_all(marks)
    assert drawn == [[77, "blue"], [77, "blue"], [77, "red"], [77, "blue"]]
    expect(radio.locator("input[value=b]")).to_be_checked()
    expect(radio.locator(".role-mark path")).to_have_count(2)


def test_a_tap_near_a_dot_names_it(specimen, visit):
    page = visit(specimen, 390, has_touch=True, is_mobile=True)
    dot = chart(page, "controls").locator(".role-mark path").nth(2)
    dot.evaluate("dot => dot.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = dot.bounding_box()
    page.touchscreen.tap(box["x"] - 8, box["y"] + 12)
    tooltip = page.locator("#vg-tooltip-element")
    expect(tooltip).to_be_visible()
    expect(tooltip).to_contain_text("s3")
    page.touchscreen.tap(box["x"] - 80, box["y"] + 60)
    expect(tooltip).to_be_hidden()


def test_folded_code_opens_by_keyboard_and_by_touch(specimen, visit):
    page = visit(specimen, 360, has_touch=True)
    cell = page.locator(".cell", has_text="plumbing = 1")
    code, toggle = cell.locator(".cell_input"), cell.locator("summary")
    expect(code).to_be_hidden()
    expect(cell.get_by_text("What the plumbing found")).to_be_visible()
    assert toggle.inner_text() == "Show the code"
    toggle.press("Enter")
    expect(code).to_be_visible()
    toggle.tap()
    expect(code).to_be_hidden()


def test_a_folded_check_takes_little_room(specimen, visit):
    page = visit(specimen)
    before = page.get_by_text("comes before a check").bounding_box()
    after = page.get_by_text("comes after it").bounding_box()
    expect(page.get_by_text("Show the check")).to_be_visible()
    assert after["y"] - before["y"] - before["height"] < 45


def test_a_known_repository_gets_its_buttons(specimen, visit):
    links = visit(specimen).locator("a[href^=http]").evaluate_all("all => all.map(a => a.href)")
    assert sorted(links) == [
        "https://github.com/owner/name",
        "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab/tree/specimen.ipynb",
    ]


def test_markup_in_a_chart_stays_text(browser):
    spec = {"description": '"><b>x</b>', "title": "</script><b>y</b>"}
    with browser.new_page() as page:
        page.set_content(chart_html(spec))
        assert page.locator("b").count() == 0
        assert json.loads(page.locator("script").text_content()) == spec
