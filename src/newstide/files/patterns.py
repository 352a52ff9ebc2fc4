"""Read fields from a file's path, by a pattern such as "{source}_{n}_{year}.txt"."""

import re
from difflib import get_close_matches

from newstide.errors import NewstideError
from newstide.files.headers import HEADERS

_FORMS = {
    "year": r"\d{4}",
    "month": r"\d\d?|[^\W\d_]+",
    "day": r"\d\d?",
    "date": r"\d{1,4}[-_./]\d\d?[-_./]\d{1,4}|[^/]+?",
}
_EXAMPLE = 'Write it as in "{source}_{n}_{year}.txt".'


class PathPattern:
    """It matches the end of a path. `*` stands for any part of one name."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        parts = re.split(r"\{([^{}]*)\}", pattern.replace("\\", "/").removeprefix("./"))
        self.names = [name.strip().lower() for name in parts[1::2]]
        if not any(self.names) or any(brace in part for part in parts[::2] for brace in "{}"):
            raise NewstideError(f"--pattern {pattern} names no field in braces. {_EXAMPLE}")
        for name in filter(None, self.names):
            self._check(name)
        if {"month", "day"} & set(self.names) and "year" not in self.names:
            raise NewstideError("--pattern has a {month} or a {day}, but no {year}. Add it.")
        # The first field takes any spare separators, unless there is a title to take them.
        free = "[^/]+?" if "title" in self.names else "[^/]+"
        parts[1::2] = [f"({_FORMS.get(name, free)})" for name in self.names]
        parts[::2] = [re.escape(part).replace(r"\*", "[^/]*") for part in parts[::2]]
        ending = "" if re.search(r"\.(?:\w+|\*|\{\w*\})$", pattern) else r"\.\w+"
        self._form = re.compile(rf"(?:^|/){''.join(parts)}{ending}(?:\.gz)?$", re.IGNORECASE)

    def _check(self, name: str) -> None:
        known = [*HEADERS, *_FORMS]
        if name == "text":
            raise NewstideError("--pattern cannot give the text. Call that part {title}.")
        if name not in known and (close := get_close_matches(name, known, 1, 0.8)):
            raise NewstideError(
                f"--pattern has {{{name}}}. Write {{{close[0]}}} if you mean that field, or give "
                "your own column a name less like it."
            )

    def fields(self, path: str) -> dict[str, str] | None:
        """Returns None if the path does not match. A year, month and day become one `date`."""
        if not (found := self._form.search(path)):
            return None
        fields = {name: v for name, v in zip(self.names, found.groups(), strict=True) if name}
        if parts := [fields.pop(name) for name in ("year", "month", "day") if name in fields]:
            fields.setdefault("date", "-".join(part.zfill(2) for part in parts))
        if "date" in fields:
            fields["date"] = fields["date"].replace("_", "-")
        return fields
