"""The file that a command's --output and --format name, if any."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from newstide.files.output import format_of
from newstide.workspace.folder import Workspace

if TYPE_CHECKING:
    import polars as pl


class TableOutput:
    """A file that may not be written is refused when this is made, before any work is done."""

    def __init__(
        self,
        workspace: Workspace,
        output: str | Path | None,
        format: str | None,
        inputs: Iterable[Path | None] = (),
    ) -> None:
        self._workspace, self._format = workspace, format
        self._path = Path(output).expanduser() if output else None
        if self._path:
            from newstide.workspace.outputs import check_output  # slow to import

            format_of(self._path, format)
            check_output(workspace, self._path, inputs)

    def write(self, batches: Iterable["pl.DataFrame"]) -> None:
        if self._path:
            from newstide.workspace.outputs import write_table

            write_table(self._workspace, batches, self._path, self._format)

    def written(self, table: "pl.DataFrame") -> "pl.DataFrame":
        """Write the table, and return it."""
        self.write([table])
        return table
