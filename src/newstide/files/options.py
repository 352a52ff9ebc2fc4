"""The options of an import, for what cannot be told from the file itself."""

from pydantic import Field

from newstide.settings.schema import OnConflict, Section


class ImportOptions(Section):
    columns: dict[str, str] = Field(default_factory=dict)  # field -> the file's header for it
    encoding: str | None = None
    date_format: str | None = None
    pattern: str | None = None  # such as "{source}_{n}_{year}.txt", to read fields from paths
    on_conflict: OnConflict = "stop"
