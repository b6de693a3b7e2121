import time

import pytest
from playwright.sync_api import expect

from afterdraw.clock import SECOND

expect.set_options(timeout=30_000)

# "Done today" counts from the browser's midnight, which must not pass the server's time.
SAME_DAY = """
Date = class extends Date {
  constructor(...given) { super(...(given.length ? given : [%d])); }
};
"""


@pytest.fixture
def database_url():
    """Pages are the same on both databases."""


@pytest.fixture
def new_page(chromium, cleanup, clock):
    """Opens a fresh browser. A script error or a breach of the security policy fails the test."""
    faults, began = [], min(time.time(), clock.now / SECOND)

    def open_page(link=None, **options):
        context = chromium.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        cleanup.callback(context.close)
        context.add_init_script(SAME_DAY % (began * 1000))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        if link:
            page.goto(link)
            expect(page.locator("main button")).to_be_focused()
            page.keyboard.press("Enter")
            page.wait_for_url(lambda url: "/signin/" not in url)
        return page

    yield open_page
    assert faults == []
