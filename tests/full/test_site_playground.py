"""The playground on the built site."""

import re

from answering import check_answer, find_exercise, read_code, replace_code, wait_for_result
from playing import read_canvas_pixels
from playwright.sync_api import expect

from tests.exercises.course import BY_NAME


def run_editors(page, **sources):
    for name, source in sources.items():
        replace_code(page.locator(f"[data-editor={name}]"), source)
    page.get_by_role("button", name="Run").click()
    return wait_for_result(page)


def test_a_rule_and_a_loss_race_with_live_sliders(visit, site):
    page = visit(f"{site}playground.html", width=390)
    rule = "def my_rule(w, g, *, lr=0.01):\n    return w - lr * g"
    loss = "def loss(w):\n    return math.fsum(w**2) / 2\nstart = [3, 4]"
    assert run_editors(page, rule=rule, loss=loss) == "done"
    losses, race = page.locator(".losses"), page.locator(".race")
    expect(losses).to_contain_text(f"your rule {12.5 * 0.99**300:.3g}")
    before = read_canvas_pixels(race)
    page.get_by_role("slider", name="lr", exact=True).press("ArrowRight")
    expect(losses).to_contain_text(f"your rule {12.5 * 0.988**300:.3g}")
    assert read_canvas_pixels(race) != before
    page.get_by_role("slider", name="lr", exact=True).press("End")
    expect(losses).to_contain_text("your rule diverged")
    page.get_by_role("checkbox", name="Lion").check()
    expect(losses).to_contain_text("Lion")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.reload()
    assert read_code(page.locator("[data-editor=loss]")) == loss


def test_errors_name_the_editor_and_a_stopped_race_recovers(visit, site):
    page = visit(f"{site}playground.html")
    result = page.locator(".result")
    assert run_editors(page, loss="def loss(w):\n    return z") == "failed"
    expect(result).to_contain_text(re.compile("In the loss.*NameError.*return z", re.S))
    rule = "def my_rule(w, g, *, lr=0.1):\n    while lr > 5: pass\n    return w - lr * g"
    assert run_editors(page, rule=rule, loss="def loss(w):\n    return w @ w") == "done"
    slider = page.get_by_role("slider", name="lr", exact=True)
    slider.press("End")
    page.get_by_role("button", name="Stop").click()
    assert wait_for_result(page) == "stopped"
    slider.press("Home")
    assert wait_for_result(page) == "done"


def test_a_solved_rule_opens_without_replacing_the_playground_s_own(visit, site):
    page = visit(f"{site}playground.html")
    editor = page.locator("[data-editor=rule]")
    replace_code(editor, "# my own rule")
    page.goto(f"{site}14_adam.html")
    box = find_exercise(page, "adam")
    assert check_answer(box, BY_NAME["adam"].code)[0] == "passed"
    box.get_by_role("link", name="Open in the playground").click()
    expect(page.locator(".losses")).to_contain_text("your rule")
    assert read_code(editor) == BY_NAME["adam"].code
    expect(page.get_by_role("slider", name="beta2")).to_have_attribute("aria-valuetext", "0.999")
    page.goto(f"{site}playground.html")
    assert read_code(editor) == "# my own rule"
