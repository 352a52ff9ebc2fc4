"""Where The New York Times has kept an article's text, era by era."""

import re

from selectolax.lexbor import LexborHTMLParser

from newstide.extraction.outline import Outline, Paragraph

_ERAS = (
    'section[name="articleBody"] .StoryBodyCompanionColumn',  # from about 2018
    'section[name="articleBody"]',
    "p.story-body-text, :is(h3, h4).story-subheading",  # from 2014
    'div.articleBody, p[itemprop="articleBody"]',  # from about 2010
    "nyt_text",
)
_FURNITURE = (
    "aside, figure, nyt_author_id, nyt_update_bottom, nyt_correction_top, nyt_correction_bottom, "
    ".articleInline, #articleInline, #pageLinks, .nextArticleLink, .authorIdentification"
)
_BLOG_FURNITURE = ".entry-content :is(.w75, .w151, .w190, .inlineModule)"
_OWN_MARKUP = 'nyt_text, p.story-body-text, section[name="articleBody"]'
_SITE = re.compile(r"(?://|\.)nytimes\.com(?:[/:]|$)")
_TEXT = "nyt-text"


def mark_nyt_text(tree: LexborHTMLParser, url: str | None) -> bool:
    """If the page has one era's markup, drop the furniture and mark the text for `nyt_body`."""
    if not (_SITE.search(url or "") or tree.css_first(_OWN_MARKUP)):
        return False
    era = next((era for era in _ERAS if tree.css_first(era)), None)
    for node in reversed(tree.css(f"body :is({_FURNITURE if era else _BLOG_FURNITURE})")):
        node.decompose(recursive=False)
    if not era:
        return False  # a blog or an interactive, which is read like any site's page
    for node in tree.css(era):
        node.attrs["class"] = _TEXT
        node.attrs["itemprop"] = "articleBody"
    return True


def nyt_body(page: Outline) -> list[Paragraph]:
    spans = (range(box.start, box.stop) for box in page.boxes if box.names == _TEXT)
    return [page.paragraphs[at] for at in sorted({at for span in spans for at in span})]
