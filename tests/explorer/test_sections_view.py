"""The heat map of topics against sections."""

import numpy as np
import pytest

from support.browser import site_of
from support.corpus import THEMES
from support.sites import editing_study


def test_a_topic_is_hottest_in_its_own_section(visit, study):
    page = visit(site_of(study, "sections"))
    sections = page.locator("thead th").all_inner_texts()
    cells = page.locator("tbody tr", has_text="Anthrax").locator("td").all_text_contents()
    assert sections[np.argmax([float(cell.rstrip("%")) for cell in cells])] == "health"


@pytest.mark.parametrize("count", [8, 25])
def test_it_fits_1280_pixels_whatever_the_names(visit, built, count):
    with editing_study(built) as data:
        data["topics"][0]["name"] = "A long name " * 10
    with editing_study(built, "sections") as table:
        table["names"] = [f"{'section_' * 6}{number}" for number in range(count)]
        table["articles"] = [10] * count
        table["shares"] = [[0.0123] * count] * len(THEMES)
    heat = visit(site_of(built, "sections")).locator(".heat")
    assert heat.locator("thead th").count() == count
    assert heat.evaluate("heat => heat.scrollWidth - heat.clientWidth") == 0
