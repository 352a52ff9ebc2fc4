"""The [[sources]] tables."""

from newstide.settings.section import Section


class Source(Section):
    kind: str
