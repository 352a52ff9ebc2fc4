"""The stages, in order. Each reads its inputs, calls the layers below and writes its result."""

from dataclasses import dataclass

from newstide.errors import NewstideError


@dataclass(frozen=True)
class Stage:
    """Raise `version` whenever the same inputs would now give another result.

    The stage's artifacts, and all that rest on them, are then made again. A stored model stands.
    """

    name: str
    artifacts: tuple[str, ...] = ()  # the kinds that hold its work; none if it fills a store
    version: int = 1
    status: str = ""  # what `newstide status` says of it, from its artifact's facts


STAGES = {
    stage.name: stage
    for stage in (
        Stage("import"),
        Stage("crawl"),
        Stage("fetch"),
        Stage(
            "select",
            ("select", "texts", "lines", "findings"),
            version=5,
            status="{selected:,} of {stored:,} articles, by {text_kind} text",
        ),
        Stage("vectorize", ("vectorize",), 6, "{terms:,} terms in {articles:,} articles"),
        Stage("fit", ("fit",), 4, "{topics} topics by {kind}, in {iterations} iterations"),
        Stage("score", ("score", "scores"), 6),
        Stage("timeseries", ("timeseries",), 7, "by {timeline[period]}"),
        Stage("build", ("build", "catalogue"), 6, "{page}"),
        Stage("publish"),
    )
}


def stages_from(name: str) -> list[str]:
    """This stage, and every later one."""
    if name not in STAGES:
        raise NewstideError(f"There is no stage {name!r}. Choose one of: {', '.join(STAGES)}.")
    names = list(STAGES)
    return names[names.index(name) :]


def stage_key(kind: str, *inputs: object) -> str:
    """The key of a stage's artifact, such as `score-v1-1f0c…`."""
    from newstide.stores.artifacts import fingerprint  # `newstide --help` loads this module

    return fingerprint(_prefix(kind), *inputs)


def is_outdated(key: str) -> bool:
    """Whether another version of its stage made this artifact."""
    from newstide.stores.artifacts import kind_of

    return not key.startswith(f"{_prefix(kind_of(key))}-")


def _prefix(kind: str) -> str:
    (version,) = (stage.version for stage in STAGES.values() if kind in stage.artifacts)
    return f"{kind}-v{version}"
