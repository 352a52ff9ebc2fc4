"""Keep API keys out of messages and logs."""

import logging
from urllib.parse import quote_plus

# httpx logs each address in full, and httpcore each reply's headers.
_LOGGERS = ("httpx", "httpcore.http11")

_hidden: set[str] = set()


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[key]").replace(quote_plus(key), "[key]")


def hide_in_logs(key: str) -> None:
    """The key stays hidden until the process ends, since another client may still be using it."""
    _hidden.add(key)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_redact)


def _redact(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    for key in sorted(_hidden, key=len, reverse=True):  # one key may contain another
        message = without_key(message, key)
    record.msg, record.args = message, ()
    return True
