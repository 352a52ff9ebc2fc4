"""What the tests of the explorer's views share."""

import json
from contextlib import contextmanager

from support.browser import site_of

MARKUP = '<img src=x onerror="window.ran=1"></script><b>Anthrax</b> spores letter vaccine'
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def anthrax(study, more=""):
    return site_of(study, f"timeline?topics={study.ids['health']}{more}")


def views(study):
    health = study.ids["health"]
    return [
        f"timeline?topics={health}&period=2001-10&intervals=1",
        "timeline?split=source",
        *("topics", f"topic?id={health}", "sections", "articles", "article?id=a00000", "corpus"),
    ]


@contextmanager
def editing_study(study, asset="study"):
    """Change what a built site holds, which is quicker than building another study."""
    file = next((study.folder / "site" / "assets").glob(f"{asset}.*"))
    lead, _, encoded = file.read_text().partition("=")
    yield (data := json.loads(encoded))
    file.write_text(f"{lead}={json.dumps(data)}")


def left_edges(locator, *parts):
    """Where the first letter of each of these parts of an element's text is drawn."""
    return locator.evaluate(
        """(element, parts) => parts.map(part => {
            const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (texts.nextNode() && !texts.currentNode.data.includes(part));
            const [range, at] = [new Range(), texts.currentNode.data.indexOf(part)];
            range.setStart(texts.currentNode, at);
            range.setEnd(texts.currentNode, at + 1);
            return range.getBoundingClientRect().left;
        })""",
        parts,
    )
