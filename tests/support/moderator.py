"""A moderator at the review page in a browser."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.serving import serving
from twinsift._web.app import create_app

expect.set_options(timeout=30_000)


class Moderator:
    def __init__(self, page):
        self.page = page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def send(self, *keys):
        """Press keys, the last of which leads to another screen."""
        self.read_screen()
        with self.page.expect_navigation():
            self.press(*keys)

    def click(self, selector):
        """Click what leads to another screen."""
        self.read_screen()
        with self.page.expect_navigation():
            self.page.locator(selector).first.click()

    def read_screen(self):
        """An idle key, so that the next press is not taken for the second half of a double one."""
        self.press("F9")

    def type(self, text):
        # A browser applies `autofocus` when it next draws, which can be after the page has loaded.
        expect(self.page.locator("input:focus, textarea:focus")).to_have_count(1)
        self.page.keyboard.insert_text(text)

    def tab_to(self, selector):
        target = self.page.locator(selector).first
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.press("Tab")
        pytest.fail(f"Tab never reaches {selector}")

    def reads(self, selector):
        return self.page.locator(selector).all_inner_texts()


@pytest.fixture
def visit(engine, page):
    with ExitStack() as stack:

        def open_page(address="/"):
            page.goto(stack.enter_context(serving(create_app(engine))) + address)
            return Moderator(page)

        yield open_page


@pytest.fixture
def colleague(browser):
    """A second moderator, who opens the screen that the first is looking at."""
    with browser.new_context() as context:

        def beside(first):
            tab = context.new_page()
            tab.goto(first.page.url)
            return Moderator(tab)

        yield beside
