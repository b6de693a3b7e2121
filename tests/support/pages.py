"""Steps in a browser."""

from playwright.sync_api import expect


def shows(page, output):
    """Wait until the review page is ready with this output."""
    expect(page.locator(".judged .content")).to_have_text(output)
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, name):
    page.get_by_role("button", name=name).click()


def go(page, name):
    """Follow a link, and wait for the scripts: a button shows before it works."""
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()
