"""Plain text from the HTML in which a site's API or feed gives an article."""

import re

import polars as pl

from newstide.extraction.markup import parse
from newstide.extraction.notices import may_be_cut, opening_of
from newstide.extraction.outcomes import NoTextError
from newstide.extraction.tags import BLOCK_TAGS, without_markup

_NOT_THE_ARTICLE = (
    "script, style, noscript, iframe, svg, form, button, nav, aside, figcaption, .wp-caption-text, "
    ".screen-reader-text, .more-link, .sharedaddy, .jp-relatedposts"
)
_BLOCKS = BLOCK_TAGS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").replace("|", ", ")
# WordPress leaves these where a plugin has gone. "[sic]" and "[the mayor]" are neither.
_SHORTCODE = re.compile(
    r"\[/[a-z][\w-]*\]|\[[a-z][\w-]*(?: [\w-]+=[^\[\]\n]*| ?/)\]|\[[a-z]+_\w+\]|^\[[a-z][\w-]*\]$",
    re.MULTILINE,
)
_BREAK = "\u2029"  # Unicode's paragraph separator, which outlasts the collapsing of white space


def with_plain_text(articles: pl.DataFrame) -> pl.DataFrame:
    """Take the HTML out of `title`, `summary` and `text`. A teaser becomes the summary."""
    texts, summaries = _plain(articles["text"]), _plain(articles["summary"])
    for row in may_be_cut(texts).arg_true():
        if (opening := opening_of(texts[row])) and opening.is_sure:
            texts[row], summaries[row] = None, opening.text or summaries[row]
    titles = without_markup(articles["title"]).str.replace_all(r"\s+", " ").str.strip_chars()
    return articles.with_columns(title=titles.replace("", None), summary=summaries, text=texts)


def _plain(column: pl.Series) -> pl.Series:
    return pl.Series([_paragraphs(html or "") or None for html in column], dtype=pl.String)


def _paragraphs(html: str) -> str:
    try:
        tree = parse(html)
    except NoTextError:  # past the limits on size or nesting
        return ""
    for node in reversed(tree.css(_NOT_THE_ARTICLE)):
        node.decompose()
    if tree.body is None:
        return ""
    for node in tree.body.css(f"{_BLOCKS}, br"):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    lines = (" ".join(part.split()) for part in tree.body.text().split(_BREAK))
    lines = (" ".join(_SHORTCODE.sub(" ", line).split()) if "[" in line else line for line in lines)
    return "\n\n".join(filter(None, lines))
