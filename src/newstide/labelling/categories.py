"""categories.toml: one line for each category, as in `trading = ["exchange", "margin call"]`."""

from pathlib import Path
from typing import Any

from pydantic import RootModel

from newstide.errors import NewstideError
from newstide.labelling.seeds import CategoriesError, check_categories
from newstide.settings.reading import read_toml

_EXAMPLE = 'Write one line for each category, as in: "digital art" = ["nft", "generative art"]'


def read_categories(path: Path) -> dict[str, list[str]]:
    if not path.is_file():
        raise NewstideError(
            f"{path} does not exist. {_EXAMPLE}. Or name another file with --categories, or a "
            "saved classifier with --classifier."
        )
    written = read_toml(path, RootModel[dict[str, Any]], syntax_advice=_EXAMPLE).root
    if list(written) == ["categories"] and isinstance(written["categories"], dict):
        written = written["categories"]
    categories = {name: _seeds(seeds) for name, seeds in written.items()}
    try:
        check_categories(categories)
    except CategoriesError as error:
        raise NewstideError(f"{path}: {error}") from None
    return {name.strip(): seeds for name, seeds in categories.items()}


def _seeds(written: Any) -> Any:
    """Read a category's seeds leniently: split strings at commas, and accept bare numbers."""
    items = [written] if isinstance(written, str) else written
    if not isinstance(items, list) or not all(type(item) in (str, int) for item in items):
        return written
    return [seed.strip() for item in items for seed in str(item).split(",") if seed.strip()]
