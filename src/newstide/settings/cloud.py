"""The [store], [compute] and [publish] tables."""

from newstide.settings.section import Section


class Store(Section):
    articles: str | None = None
    artifacts: str | None = None


class Compute(Section):
    pass


class Publish(Section):
    to: str | None = None
