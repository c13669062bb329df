import os
import shutil
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from stepwell import Client
from stepwell.local.processes import Supervisor
from stepwell_engine.store.database import Database
from tests.support.console import Visit
from tests.support.stack import Stack

_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def client(running_stack):
    with Client(running_stack.url, token="") as client:
        yield client


@pytest.fixture
def visit(running_stack):
    with Visit(running_stack.url) as visit:
        yield visit


@pytest.fixture(scope="module")
def guarded(databases):
    """The API with authentication on, and its database."""
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        Supervisor() as supervisor,
        closing(Database(database_url)) as database,
    ):
        stack = Stack(supervisor, database_url=database_url, redis_url=redis_url)
        stack.start_api({"STEPWELL_AUTH": "true"})
        yield stack.url, database


# Not for the session, since Playwright keeps an event loop running in the tests' thread.
@pytest.fixture(scope="module")
def launch():
    """Starts a Chromium, with Playwright's options."""
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), "")
    if not found:
        missing = "the browser tests need Chromium on PATH, or its path in CHROMIUM"
        (pytest.fail if os.environ.get("REQUIRE_CHROMIUM") else pytest.skip)(missing)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield partial(playwright.chromium.launch, executable_path=found)


@pytest.fixture(scope="module")
def browser(launch):
    """The headless shell draws no window around each page, so it is cheaper where there is one."""
    shell = None if os.environ.get("CHROMIUM") else shutil.which("chromium-headless-shell")
    return launch(executable_path=shell) if shell else launch()


@pytest.fixture(scope="module")
def caching_browser(launch):
    """It keeps pages in memory for Back, as people's browsers do and Playwright's does not."""
    return launch(
        ignore_default_args=["--disable-back-forward-cache"],
        args=[
            "--enable-features=CacheControlNoStoreEnterBackForwardCache:level/restore-unless-cookie-change"
        ],
    )


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page


@pytest.fixture
def open_page(request):
    """Opens a page in the browser fixture of that name, with the options of a context."""
    with ExitStack() as stack:
        yield lambda browser="browser", **options: stack.enter_context(
            watched_page(request.getfixturevalue(browser), **options)
        )


@contextmanager
def watched_page(browser, **options):
    """It agrees to confirmations. Afterwards nothing may have thrown, alerted or been blocked."""
    troubles = []

    def on_dialog(dialog):
        if dialog.type != "confirm":
            troubles.append(f"{dialog.type}: {dialog.message}")
        dialog.accept()

    def on_console(message):
        if "Content Security Policy" in message.text:
            troubles.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "https://127.0.0.1:")):
            troubles.append(f"a request to {request.url}")

    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("dialog", on_dialog)
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: troubles.append(error.message))
        yield page
    assert troubles == []
