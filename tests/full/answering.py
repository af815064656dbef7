"""Answering an exercise on the site as a reader does."""

from playwright.sync_api import expect


def find_exercise(page, name):
    return page.locator(f'[data-exercise="{name}"]')


def find_editor(container):
    container.scroll_into_view_if_needed()
    editor = container.locator(".cm-content")
    expect(editor).to_be_visible()
    return editor


def replace_code(container, source):
    find_editor(container).focus()
    container.page.keyboard.press("ControlOrMeta+a")
    container.page.keyboard.insert_text(source)


def read_code(container):
    return "\n".join(find_editor(container).locator(".cm-line").all_text_contents())


def enter_answer(box, answer):
    match box.get_attribute("data-kind"):
        case "code":
            replace_code(box, answer)
        case "number":
            box.get_by_label("Your answer").fill(answer)
        case "choices":
            for run, cause in answer.items():
                box.locator(f'select[name="{run}"]').select_option(cause)


def wait_for_result(container):
    """Return the status, once the check or run has ended."""
    result = container.locator('.result[data-status]:not([data-status="busy"])')
    expect(result).to_be_attached(timeout=150_000)
    return result.get_attribute("data-status")


def check_answer(box, answer):
    """Return the status and the text of the report."""
    enter_answer(box, answer)
    box.get_by_role("button", name="Check").click()
    return wait_for_result(box), box.locator(".result").inner_text()
