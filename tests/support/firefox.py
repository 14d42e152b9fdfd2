"""A stock Firefox, through Selenium: Playwright can drive only its own patched build."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.browser import PATIENCE_MS
from tests.support.needs import skip_outside_ci

# Left to itself, Firefox calls home. The tests use only files and 127.0.0.1, which need no name looked up.
NO_BACKGROUND_CONNECTIONS = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
# Streamlit mounts the board in a shadow root, which no selector can reach into.
FIND = """
const search = (root) => [
  ...root.querySelectorAll(arguments[0]),
  ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? search(shadowRoot) : [])),
];
return search(document);
"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        self.errors = []  # Uncaught errors of the pages' scripts, and their rejected promises.
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def wait_until(self, condition, message=""):
        wait = WebDriverWait(self.driver, PATIENCE_MS / 1000, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), message)

    def find(self, selector):
        """The first such element, once there is one."""
        return self.wait_until(lambda: self.driver.execute_script(FIND, selector), f"No {selector}")[0]

    def expect_text(self, selector, text):
        def has_it():
            return any(text in found.text for found in self.driver.execute_script(FIND, selector))

        self.wait_until(has_it, f"No {selector} says {text!r}")


@contextmanager
def running_firefox():
    """Both paths are given, so that Selenium Manager never runs and nothing is downloaded."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    if not (firefox and geckodriver):
        skip_outside_ci("Firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.enable_bidi = True
    options.add_argument("-headless")
    for name, value in NO_BACKGROUND_CONNECTIONS.items():
        options.set_preference(name, value)
    # Without this variable, a release build ignores `services.settings.server`.
    service = webdriver.FirefoxService(geckodriver, env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1440, 990)
        yield Firefox(driver)
