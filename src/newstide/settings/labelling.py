"""The [label] table."""

from newstide.settings.section import Section


class Label(Section):
    pass
