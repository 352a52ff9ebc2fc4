"""The publish stage: the built site, in S3."""

import logging
from dataclasses import dataclass

from newstide.cloud.publishing import Changes, PublishedSite
from newstide.cloud.releases import ENTRY
from newstide.errors import NewstideError
from newstide.explorer.built_site import read_built_site
from newstide.files.output import printable
from newstide.settings.schema import s3_url
from newstide.stages import is_outdated
from newstide.stores.identity import identity
from newstide.workspace.folder import Workspace
from newstide.workspace.sheet import TOPICS_FILE

log = logging.getLogger(__name__)

_STRAYS_NAMED = 10


@dataclass(frozen=True)
class Publication:
    address: str
    changes: Changes


def publish(
    workspace: Workspace,
    to: str | None = None,
    dry_run: bool = False,
    rollback: bool = False,
    take_over: bool = False,
) -> Publication:
    """Publish the files that the last build made, and no others."""
    settings, target = workspace.settings.publish, _target(workspace, to)
    if f"{workspace.settings.store.artifacts}/".startswith(f"{target}/"):
        raise NewstideError(
            f"{target} also holds the study's artifacts, and serving it would serve every "
            "article's text. Publish to another bucket, or move `artifacts` under [store]."
        )
    with workspace.lock():
        files = [] if rollback else _built_files(workspace)
        site = PublishedSite(target, identity(workspace.data).id, settings.keep_days, take_over)
        changes = (
            site.roll_back(dry_run) if rollback else site.publish(workspace.site, files, dry_run)
        )
    counts = f"{len(changes.uploads):,} to upload, {len(changes.removals):,} to remove"
    if not dry_run:
        counts = f"{len(changes.uploads):,} uploaded, {len(changes.removals):,} removed"
    log.info(f"Files at {target}: {counts}, {changes.unchanged:,} unchanged.")
    public = settings.url if target == settings.to else None
    return Publication(public or f"{target}/{ENTRY}", changes)


def _built_files(workspace: Workspace) -> list[str]:
    if not workspace.page.is_file():
        raise NewstideError("The study has no site yet. Run `newstide run`.")
    key = workspace.state.latest.get("build")
    if not key or is_outdated(key):
        raise NewstideError(
            "The study has no record that this version of newstide built its site, and an earlier "
            "one may have left keys, local paths or whole short texts in it. Run `newstide build`, "
            "and publish again."
        )
    built = read_built_site(workspace.page)
    for part, is_there in {"snippets": built.has_snippets, "words": built.has_words}.items():
        if is_there and not getattr(workspace.settings.site, part):
            raise NewstideError(
                f"The site was built with {part}, but study.toml now has `{part} = false`. "
                "Run `newstide build`, and publish again."
            )
    named = {name.strip().lower() for name in workspace.settings.timeline.groups}
    if dropped := [name for name in built.groups if name.lower() not in named]:
        raise NewstideError(
            f"The site was built with the column {dropped[0]!r}, which `groups` in study.toml no "
            "longer names. Run `newstide build`, and publish again."
        )
    if _is_older_than_topics(workspace):
        log.warning("topics.csv is newer than the site. `newstide build` takes in any edits.")
    if strays := built.strays:
        names = ", ".join(map(printable, strays[:_STRAYS_NAMED]))
        more = f" and {len(strays) - _STRAYS_NAMED:,} more" * (len(strays) > _STRAYS_NAMED)
        log.warning(f"Left out, because the build did not make them: {names}{more}.")
    return built.files


def _is_older_than_topics(workspace: Workspace) -> bool:
    topics = workspace.folder / TOPICS_FILE
    return topics.exists() and workspace.page.stat().st_mtime < topics.stat().st_mtime


def _target(workspace: Workspace, to: str | None) -> str:
    if to is not None:
        try:
            return s3_url(to)
        except ValueError as error:
            raise NewstideError(f"Cannot publish there: {error}.") from None
    if configured := workspace.settings.publish.to:
        return configured
    raise NewstideError(
        "Say where to publish: `newstide publish s3://BUCKET/PREFIX`, or `to` under [publish]."
    )
