"""Tables that one build hands to the next, which then works out only their new rows."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import polars as pl

from newstide.explorer.cards import link_changes
from newstide.stages import stage_key
from newstide.stores.artifacts import Facts
from newstide.workspace.best_passages import best_passages
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.selection import Selection


def carried_links(workspace: Workspace, selection: Selection) -> pl.DataFrame:
    """Return the selection's `link_changes`."""

    def update(earlier: pl.DataFrame | None) -> pl.DataFrame:
        return link_changes(selection.scan().select("id", "url").collect(), earlier)

    return _carried(workspace, "links", None, selection.key, update)


def carried_passages(workspace: Workspace, scores: Scores, wanted: pl.DataFrame) -> pl.Series:
    """Return the `best_passages` of the `wanted` articles and topics."""
    asked = wanted.select("terms", "weights", scores.selection.contents.gather(wanted["row"]))
    hashes = asked.with_columns(pl.col("terms").list.join("\n")).hash_rows().to_frame("hash")

    def update(earlier: pl.DataFrame | None) -> pl.DataFrame:
        if earlier is None:
            return hashes.with_columns(best_passages(scores, wanted))
        is_new = ~hashes["hash"].is_in(earlier["hash"].implode())
        new = hashes.filter(is_new).with_columns(best_passages(scores, wanted.filter(is_new)))
        known = pl.concat([earlier, new]).unique("hash")
        return hashes.join(known, "hash", maintain_order="left")

    content = hashlib.sha256(hashes["hash"].to_numpy().tobytes()).hexdigest()
    return _carried(workspace, "passages", scores.model.key, content, update)["passage"]


def forget_passages(workspace: Workspace) -> None:
    """Delete passages that no build will update, since their articles may be removed."""
    if last := workspace.state.latest.get("passages"):
        workspace.artifacts.delete(last)


def _carried(
    workspace: Workspace,
    name: str,
    basis: str | None,
    content: str,
    update: Callable[[pl.DataFrame | None], pl.DataFrame],
) -> pl.DataFrame:
    """`update` is given the last table of this name, unless that had another `basis`."""
    artifacts, last = workspace.artifacts, workspace.state.latest.get(name)
    rules = stage_key("catalogue", name, basis, pl.__version__)  # its hashes change with Polars

    def read(key: str) -> pl.DataFrame:
        return pl.read_parquet(artifacts.path(key) / f"{name}.parquet", glob=False)

    def write(folder: Path) -> Facts:
        earlier = None
        if last and artifacts.exists(last) and artifacts.facts(last)["rules"] == rules:
            earlier = read(last)
        table = update(earlier)
        table.write_parquet(folder / f"{name}.parquet", compression="lz4", statistics=False)
        return {"rules": rules}

    key = artifacts.make(stage_key("catalogue", rules, content), write)
    return read(workspace.finish(name, key))
