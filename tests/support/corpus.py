"""Made-up articles whose topics are known."""

import html
from datetime import date
from functools import cache

import numpy as np
import polars as pl

THEMES = {
    "health": "anthrax spores letter postal antibiotic vaccine laboratory infection doctor clinic",
    "aviation": "airport screening passenger baggage airline cockpit pilot runway terminal luggage",
    "finance": "stock investor market bond dividend broker inflation currency earnings banker",
    "courts": "judge trial jury verdict lawyer prosecutor witness appeal testimony defendant",
    "sport": "pitcher inning stadium baseball umpire league playoff dugout batter coach",
    "weather": "storm flood hurricane rainfall forecast evacuation levee coastal drought tornado",
}
_FILLER = [
    f"{a}{b}{c}"
    for a in ("ka", "lo", "mi", "nu", "po", "ru")
    for b in "bdfgkmnptv"
    for c in "aeiou"
]


def text_about(theme, rng, words=60):
    drawn = np.where(
        rng.random(words) < 0.6,
        rng.choice(THEMES[theme].split(), words),
        rng.choice(_FILLER, words),
    )
    return " ".join(
        " ".join(part).capitalize() + "." for part in np.array_split(drawn, words // 10)
    )


def as_html(text):
    """A cell that imports as this text, tags and all. Import takes bare tags out."""
    return f"<b>{html.escape(text)}</b>"


def articles(plan, seed=0, prefix="a"):
    """One article for each (day, theme). `section` is the theme."""
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": f"{prefix}{number:05}",
            "date": day,
            "title": f"{text_about(theme, rng, 10)[:-1]}",
            "text": text_about(theme, rng),
            "url": f"https://news.example/{prefix}{number}",
            "source": ("Courier", "Ledger")[number % 2],
            "section": theme,
        }
        for number, (day, theme) in enumerate(plan)
    )


@cache
def news(seed=0):
    """Five articles a month on each theme through 2001 and 2002; 40 more on health in 2001-10."""
    plan = [
        (date(year, month, day), theme)
        for year in (2001, 2002)
        for month in range(1, 13)
        for day in (1, 8, 15, 22, 28)
        for theme in THEMES
    ]
    return articles(plan + [(date(2001, 10, 1 + n % 28), "health") for n in range(40)], seed)
