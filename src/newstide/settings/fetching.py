"""The [fetch] table."""

from newstide.settings.section import Section


class Fetch(Section):
    pass
