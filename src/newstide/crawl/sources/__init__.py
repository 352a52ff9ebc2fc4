"""One module for each `kind` of source, named after it."""

import pkgutil
from importlib import import_module

from newstide.crawl.protocol import Api
from newstide.errors import NewstideError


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
