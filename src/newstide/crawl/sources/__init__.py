"""One module for each `kind` of source, named after it."""

import pkgutil
from functools import cache
from importlib import import_module

from newstide.crawl.protocol import Api
from newstide.errors import NewstideError
from newstide.settings.schema import SourceSettings

# The settings that only some kinds of source take.
OWN_SETTINGS = (
    "url",
    "api_url",
    "outlets",
    "collections",
    "path",
    "columns",
    "encoding",
    "date_format",
    "pattern",
    "on_conflict",
)


@cache
def find_api(kind: str) -> Api:
    modules = {
        module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(__path__)
    }
    if kind not in modules:
        raise NewstideError(
            f"There is no source of kind {kind!r}. Under [[sources]], set `kind` to one of: "
            f"{', '.join(modules)}."
        )
    api: Api = import_module(f"{__name__}.{modules[kind]}").API
    return api


def check_source(source: SourceSettings) -> None:
    """Refuse a [[sources]] table that lacks what its kind needs, or has what it cannot use."""
    api, where = find_api(source.kind), f"Under [[sources]], a {source.kind} source"
    given = [name for name in OWN_SETTINGS if getattr(source, name)]
    if api.needs and not set(api.needs) & set(given):
        raise NewstideError(f"{where} needs {' or '.join(f'`{name}`' for name in api.needs)}.")
    for name in given:
        if name not in (*api.needs, *api.takes):
            raise NewstideError(f"{where} has no use for `{name}`. Take it out.")
    if not api.has_days:
        if source.queries or source.first or source.last:
            raise NewstideError(f"{where} has no use for `queries`, `from` or `to`. Take them out.")
        return
    finds_its_start = not api.searches or api.defines("earliest")
    if not finds_its_start and not all(query.first for query in source.dated_queries):
        raise NewstideError(f"{where} needs a first day, such as `from = 2001-09-11`.")
