"""Why an import left a row out."""

from typing import NamedTuple


class Reason(NamedTuple):
    """Rows are counted by `cause`; `detail` is about one row alone."""

    cause: str
    detail: str | None = None

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause


Rejection = tuple[str, Reason]  # where the row is, and why it was left out
