"""A stock Firefox, driven through Marionette. Playwright drives only its own build."""

import os
import shutil
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.errors import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementException,
)
from marionette_driver.marionette import Marionette

# Marionette's profile has updates and telemetry off. With no names to look up, nothing calls out.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "app.normandy.enabled": False,
    "dom.push.connection.enabled": False,
    "toolkit.telemetry.unified": False,
}
_NOT_YET = (
    NoSuchElementException,
    StaleElementException,
    ElementClickInterceptedException,
    ElementNotInteractableException,
)
_CONSOLE = "return Services.console.getMessageArray().map(String)"


@contextmanager
def started_firefox(folder):
    found = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert found, "these tests need Firefox on PATH, or its path in FIREFOX"
    driver = Marionette(
        app="fxdesktop",
        bin=found,
        port=0,
        headless=True,
        prefs=_OFFLINE,
        # For `errors`, which reads the browser's console.
        app_args=["--remote-allow-system-access"],
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        profile = driver.instance.profile
        driver.cleanup()
        profile.cleanup()


class Firefox:
    """Each method waits for the element that its XPath names."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, condition, what):
        wait = Wait(self.driver, timeout=30, ignored_exceptions=_NOT_YET)
        return wait.until(lambda _: condition(), message=what)

    def find(self, xpath):
        def shown():
            found = self.driver.find_elements(By.XPATH, xpath)
            return next((element for element in found if element.is_displayed()), None)

        return self.until(shown, xpath)

    def click(self, xpath):
        self.until(lambda: self.find(xpath).click() or True, xpath)

    def type(self, xpath, keys):
        self.find(xpath).send_keys(keys)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def errors(self):
        """What the pages have thrown, and what their content security policy has blocked."""
        with self.driver.using_context("chrome"):
            messages = self.driver.execute_script(_CONSOLE)
        return [it for it in messages if it.startswith("[JavaScript Error") and "127.0.0.1" in it]

    def set_width(self, pixels):
        """A window cannot be as narrow as a phone, so this narrows the page within it."""
        self.driver.set_window_rect(width=1400, height=900)
        with self.driver.using_context("chrome"):
            self.driver.execute_script(f"gBrowser.selectedBrowser.style.maxWidth = '{pixels}px'")
        self.until(lambda: self.evaluate("innerWidth") == pixels, "the new width")
