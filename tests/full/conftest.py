import pytest
from playwright.sync_api import expect

from scripts.browser import launch_chromium, serve_site

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site():
    with serve_site() as address:
        yield address


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test on a script error, a failed request or an outside one."""
    contexts, errors = [], []

    def abort_external_request(route):
        errors.append(f"outside request: {route.request.url}")
        route.abort()

    def open_page(url, width=1280, strict=True, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 850}, **options))
        page = contexts[-1].new_page()
        page.route(
            lambda address: not address.startswith(("http://127.0.0.1:", "blob:")),
            abort_external_request,
        )
        page.on("pageerror", lambda error: errors.append(str(error)))
        if strict:
            page.on(
                "console", lambda message: message.type == "error" and errors.append(message.text)
            )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
