"""The headers under which tables usually hold an article's fields, the likeliest first."""

import re
from functools import lru_cache

# The ids of rows rest on the columns that these name (see ids.py). Add to _OTHER_HEADERS instead.
HEADERS = {
    "id": ["id", "article id", "doc id", "document id", "uri", "guid"],
    "date": [
        *("date", "pub date", "published", "publication date", "publish date", "published at"),
        *("date published", "published date", "published on", "datetime", "timestamp"),
        *("created at", "created", "year"),
    ],
    "title": ["title", "headline", "heading", "article title"],
    "text": [
        *("text", "body", "content", "transcript", "full text", "body text", "article text"),
        *("article body", "article", "story"),
    ],
    "url": ["url", "link", "web url", "article url", "permalink", "href"],
    "source": ["source", "outlet", "publication", "publisher", "newspaper"],
    "section": ["section", "section name", "category", "desk", "news desk"],
    "speaker": ["speaker", "main speaker"],
    "summary": ["summary", "abstract", "description", "snippet", "lead paragraph"],
    "tags": ["tags", "keywords"],
}

# Those of news APIs, scrapers, Media Cloud and Kaggle's news sets, then of other languages.
_OTHER_HEADERS = {
    "date": "web publication date, date publish, publishing date, date time pub, published time, "
    "publish time, publication time, pub time, published utc, first publication date, "
    "article date, news date, post date, date posted, release date, seen date, sql date, "
    "created utc, datum, fecha, dato, data, date de publication, päivämäärä, дата, 日期",
    "title": "web title, headline text, headlines, news title, news headline, article headline, "
    "story title, post title, titles, titel, titre, título, titulo, titular, titolo, tittel, "
    "otsikko, tytuł, überschrift, schlagzeile, заголовок, 标题",
    "text": "main text, story text, full content, article content, news text, news content, "
    "news article, text content, content text, plain text, raw text, cleaned text, full article, "
    "post content, content html, body html, paragraphs, texts, self text, speech, texte, texto, "
    "testo, tekst, teksti, inhalt, volltext, contenu, contenido, conteúdo, текст, 正文, 内容",
    "url": "canonical url, canonical link, story url, news url, page url, document url, "
    "source url, article link, news link, urls, links, lien, enlace",
    "source": "source name, source title, media name, publication name, publication title, "
    "pub title, publisher name, publisher title, outlet name, news outlet, news source, provider, "
    "site name, source domain, source id, media outlet, domain, clean url, hostname, site, "
    "thread site, media url, quelle, zeitung, fuente, fonte, periódico, krant, avis, источник",
    "section": "categories, headline category, news category, news type, section title, "
    "section id, rubrik, ressort, rubrique, sección, seccion, sezione, categoría, categoria",
    "summary": "short description, trail text, standfirst, excerpt, meta description, teaser, "
    "lead, lede, résumé, resumen, resumo, zusammenfassung",
    "tags": "story tags, meta keywords, news keywords, subject terms, schlagwörter, mots clés",
}
USUAL_HEADERS = {
    name: [
        *(header for header in headers if header != "year"),
        *filter(None, _OTHER_HEADERS.get(name, "").split(", ")),
        *(header for header in headers if header == "year"),
    ]
    for name, headers in HEADERS.items()
}

# Objects that only wrap an article's fields, unlike `source` or `image`, which have their own.
_WRAPPERS = re.compile(
    r"^(?:(?:fields|_source|attributes|properties|data|article|story|item|node|doc|document|"
    r"meta|metadata|content|details)\.)+",
    re.IGNORECASE,
)


@lru_cache(4096)
def plain_name(header: str) -> str:
    """ "Pub Date", "pubDate" and "pub_date" are one name."""
    return re.sub(r"[\W_]+", "", header).lower()


_RANKS = {
    plain_name(header): (name, rank)
    for name, headers in USUAL_HEADERS.items()
    for rank, header in enumerate(headers)
}


def is_wrapper(name: str) -> bool:
    return bool(_WRAPPERS.fullmatch(f"{name}."))


@lru_cache(4096)
def usual_field(header: str) -> tuple[str, int] | None:
    """The field that a header or a path such as `fields.bodyText` names, and the header's rank."""
    return _RANKS.get(plain_name(_WRAPPERS.sub("", header))) or _RANKS.get(plain_name(header))
