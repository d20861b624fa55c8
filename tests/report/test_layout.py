"""The page on a phone, in the dark and on paper."""

import io
import subprocess

import numpy as np
from matplotlib.image import imread

from tests.report.browsing import browse, latest_report, unfold
from tests.servers import program

PHONE_WIDTH = 390


def test_on_a_phone_nothing_is_wider_than_the_screen(awkward):
    with browse(awkward.report, PHONE_WIDTH) as tab:
        unfold(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") == PHONE_WIDTH
        assert tab.evaluate("[...document.images].every(each => each.naturalWidth)")
        shown = tab.locator(".map").bounding_box()
        assert shown["x"] + shown["width"] <= PHONE_WIDTH
        # Nor is the map shrunk until its labels cannot be read.
        assert shown["width"] > 0.85 * tab.locator(".map").evaluate("map => map.naturalWidth")


def test_the_dark_theme_darkens_the_page_and_its_plots(published):
    with browse(latest_report(published), color_scheme="dark") as tab:
        for selector in ("header", "#labels img"):
            brightness = imread(io.BytesIO(tab.locator(selector).first.screenshot()))[..., :3].mean(axis=2)
            assert np.median(brightness) < 0.2
            assert brightness.max() > 0.7  # The text.


def test_on_a4_the_folded_parts_and_every_column_are_printed(published):
    with browse(latest_report(published)) as tab:
        pdf = tab.pdf(format="A4")
    text = subprocess.run([program("pdftotext"), "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert "rows_accounted_for" in text
    assert "purchase_weight" in text
    assert text.split().count("Personalization") >= 4  # The last column, at each of four cutoffs.
