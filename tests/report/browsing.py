"""A report, as a reader's browser shows it."""

import base64
import re
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

from steamrec_dagster.store import runs
from steamrec_dagster.store.root import Store
from tests.servers import program


def latest_report(store):
    return runs.latest_report(Store(str(store)))


@contextmanager
def browse(report, width=1200, **options):
    """The page may ask for nothing but itself. Dagster cannot run inside, as Playwright has an event loop."""
    chromium = program("chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(viewport={"width": width, "height": 800}, **options)
        requested = []
        tab.on("request", lambda request: requested.append(request.url))
        tab.goto(f"file://{report}")
        yield tab
        assert [url for url in requested if not url.startswith("data:")] == [tab.url]


def unfold(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def words(tab, selector="main"):
    return " ".join(tab.inner_text(selector).split())


def sections(tab):
    return tab.eval_on_selector_all("section", "all => all.map(each => each.id)")


def state(tab):
    return tab.get_attribute("header", "class")


def plotted_words(markup):
    """The text of every plot in a page, or of one plot."""
    plots = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", markup)
    texts = (text for plot in plots for text in ElementTree.fromstring(base64.b64decode(plot)).itertext())
    return [text for text in texts if text.strip()]
