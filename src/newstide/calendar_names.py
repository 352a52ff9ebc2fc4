"""The names of months and weekdays in many languages, from dateparser's data."""

from importlib import import_module
from typing import Any

MONTHS = (
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()


def calendar_languages() -> list[str]:
    """List the codes of the languages that have such names, the most widely used first."""
    from dateparser.data.languages_info import language_order

    return list(language_order)


def calendar_names(language: str) -> dict[str, Any]:
    """Give a language's spellings under each of MONTHS and WEEKDAYS. Nothing, if it is unknown.

    `locale_specific` holds the like for each of its regions.
    """
    if language not in calendar_languages():
        return {}
    return dict(import_module(f"dateparser.data.date_translation_data.{language}").info)
