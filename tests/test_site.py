"""The site that `make docs` has built."""

import inspect
import pkgutil
import re
import shutil
from ast import literal_eval
from contextlib import suppress
from html import unescape
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
API = ROOT / "site/api.html"
SOURCES = [*ROOT.glob("src/**/*.py"), *ROOT.glob("docs/**/*.md")]
pytestmark = pytest.mark.skipif(
    not API.exists() or API.stat().st_mtime < max(path.stat().st_mtime for path in SOURCES),
    reason="needs an up-to-date site, from make docs",
)


def test_the_api_page_gives_each_parameter_its_own_default_and_a_description():
    parts = re.split(r'<h3 id="(qverdict[\w.]+)"', API.read_text("utf-8"))
    checked, wrong = 0, []
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        listed = re.search(r"Parameters:</span></p>\s*<ul>(.*?)</ul>", text.split("<h4")[0], re.S)
        if not listed:
            continue
        entries = dict(re.findall(r"<b><code>\**(\w+)</code></b>(.*?)</li>", listed[1], re.S))
        for name, parameter in inspect.signature(pkgutil.resolve_name(path)).parameters.items():
            entry, checked = entries.get(name, ""), checked + 1
            shown = re.search(r"default:\s*<code>(.*?)</code>", entry, re.S)
            if "<p>" not in entry or not _is_default(shown and shown[1], parameter):
                wrong.append(f"{path}({name})")
    assert checked > 300
    assert not wrong, ", ".join(wrong)


def _is_default(shown, parameter):
    if shown is None:
        return parameter.default is parameter.empty or parameter.kind is parameter.VAR_KEYWORD
    with suppress(ValueError, SyntaxError):
        value = literal_eval(unescape(re.sub("<.*?>", "", shown)))
        is_new_dict = (
            parameter.kind is parameter.VAR_KEYWORD or repr(parameter.default) == "<factory>"
        )
        return value == ({} if is_new_dict else parameter.default)
    return False


def test_the_search_works_from_disk_without_a_request():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=quiet) as browser,
    ):
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((ROOT / "site/index.html").as_uri())
        page.click(".md-search__button")
        page.get_by_placeholder("Search").fill("custom circuit")
        first = page.locator('a[href*="?h="]').first
        assert "how-to/own-circuit.html" in first.get_attribute("href")
    assert not [url for url in requests if url.startswith("http")]
