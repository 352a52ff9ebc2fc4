"""What the name and value of an address's parameter say about whether it may be published."""

import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from newstide.explorer.local_paths import holds_local_path

PASSWORD_NAME = r"pass(?:word|wd|wort|phrase|code)?|pwd?|pin|kennwort|clave|senha|contrase[nñ]a"
JSON_WEB_TOKEN = r"eyJ[\w-]{8,}\.[\w-]+"

_SECRET_NAME = re.compile(
    r"token|secret|signature|credential|passw|sess(?:ion)?(?:id)?\b|hmac|jwt|ticket|login|"
    r"key(?:id)?\b|auth(?!or(?!iz))|access|unlock|gift|^x amz|^x goog|\b(?:ap[ip]|client) ?id\b|"
    rf"\b(?:{PASSWORD_NAME}|sig|otp|user(?:name|id)?|uid|account(?:id)?|e?mail|barcode|\w+clid)\b"
)
# The narrower list for prose, where "Turkey=NATO" and "Access=Power" are no secrets.
_CREDENTIAL_NAME = re.compile(
    r"token|secret\b|passw|credential|sess(?:ion ?)?id|"
    rf"\b(?:{PASSWORD_NAME}|(?:ap[ip]|access|auth|pass|secret)?key|auth|user(?:name|id)?|uid)\b"
)
# Some sites use these for a key or a reader, and others for the article.
_DOUBTFUL_NAME = re.compile(r"[ku]|.*\bcode|subscri\w+(?: id)?|licen[cs]e")
# Parameters that say which article is meant, so that their values may look random.
_ARTICLE_NAME = re.compile(
    r"(?:(?:art(?:icle)?|story|doc(?:ument)?|news|item|post|page(?!$)|content|record|entry|"
    r"release|video|object|pd) ?)(?:(?:doc|full) ?)?(?:id|no|nr|num|number|ref|path|fbid)?|"
    r"id|identifier|uuid|guid|doi|slug|title|res|an|no|idx(?:no)?|fbid|[dv]"
)
_ARTICLE_NAMES_AT = {"bloomberg.com": ("sid",), "weixin.qq.com": ("biz", "sn")}
_PAGE_PATH = re.compile(r"[\w./-]*/[\w.-]+\.[A-Za-z]{2,5}")
_WORDS_AND_NUMBERS = re.compile(
    r"\d{1,14}|\w{0,5}|[A-Z]{1,12}|[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15})*"
)


class Parameter(NamedTuple):
    name: str  # in lower case, with spaces between its words
    value: str

    @classmethod
    def parse(cls, written: str) -> "Parameter":
        name, equals, value = unquote_plus(written).partition("=")
        return cls(_spaced(name), value) if equals and value else cls("", name)

    @property
    def is_secret(self) -> bool:
        """Whether it plainly holds a credential or a local path, or says who the reader is."""
        return bool(
            _SECRET_NAME.search(self.name)
            or not is_plain(self.name)
            or holds_local_path(self.value)
            or re.search(rf"{JSON_WEB_TOKEN}|(?<!/)@", self.value)
            or holds_secret_name(self.value)
        )

    @property
    def names_an_article(self) -> bool:
        is_named = self.name == "p" or _ARTICLE_NAME.fullmatch(self.name)
        return bool(is_named and re.search(r"\d", self.value))

    def is_doubtful(self, host: str) -> bool:
        """Whether it could as well be a key as the article's id."""
        if _ARTICLE_NAME.fullmatch(self.name) or _PAGE_PATH.fullmatch(self.value):
            return False
        if any(
            f".{host}".endswith(f".{at}") and self.name in names
            for at, names in _ARTICLE_NAMES_AT.items()
        ):
            return False
        return bool(_DOUBTFUL_NAME.fullmatch(self.name)) or not is_plain(self.value)


def holds_secret_name(text: str) -> bool:
    """Whether the text gives a value to a name such as `token`."""
    return any(_SECRET_NAME.search(_spaced(name)) for name in re.findall(r"([\w-]+)=[^=]", text))


def is_credential(name: str, value: str) -> bool:
    """Whether `name=value` is a secret where it stands in prose, outside any query."""
    pattern = _CREDENTIAL_NAME if is_plain(value) else _SECRET_NAME
    return bool(pattern.search(_spaced(name)))


def is_plain(value: str) -> bool:
    """Whether the value is made of words and numbers, as a date or a slug is and a key is not."""
    return all(
        _WORDS_AND_NUMBERS.fullmatch(piece) or not piece.isascii()
        for piece in re.split(r"[\W_]", value)
    )


def _spaced(name: str) -> str:
    """Spell `apiKey`, `api_key` and `API-KEY` alike, as `api key`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
