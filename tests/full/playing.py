"""Using an explorer as a person does, on the site or in JupyterLab."""

import re

from playwright.sync_api import expect


def read_canvas_pixels(explorer):
    return explorer.evaluate(
        """async (card) => {
            await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
            return [...card.querySelectorAll(".panels canvas")].map((c) => c.toDataURL()).join();
        }"""
    )


def assert_every_control_changes_the_picture(explorer):
    """By keyboard: each slider towards its farther end and back, and each row of buttons."""
    explorer.scroll_into_view_if_needed()
    expect(explorer.locator(".panels canvas").first).to_have_attribute("height", re.compile(r"\d+"))
    sliders, rows = (
        explorer.locator(".noUi-handle, input[type=range]").all(),
        explorer.locator(".widget-toggle-buttons, .options").all(),
    )
    assert sliders or rows
    for handle in sliders:
        before = read_canvas_pixels(explorer)
        now, last = handle.evaluate(
            "(x) => [+(x.value ?? x.ariaValueNow), +(x.max ?? x.ariaValueMax)]"
        )
        keys = ["ArrowLeft", "ArrowRight"][:: 1 if now > last / 2 else -1]
        presses = min(6, round(max(now, last - now)))
        for _ in range(presses):
            handle.press(keys[0])
        assert read_canvas_pixels(explorer) != before, handle.get_attribute("aria-label")
        for _ in range(presses):
            handle.press(keys[1])
        assert read_canvas_pixels(explorer) == before
    for row in rows:
        before, buttons = read_canvas_pixels(explorer), row.locator("button").all()
        first = next(b for b in buttons if b.get_attribute("aria-pressed") == "true")
        for button in buttons:
            button.press("Enter")
            assert (read_canvas_pixels(explorer) == before) == (button is first), (
                button.inner_text()
            )
        first.press("Enter")
