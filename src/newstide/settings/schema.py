"""All of study.toml."""

from pydantic import Field

from newstide.labelling.options import Label
from newstide.settings.cloud import Compute, Publish, Store
from newstide.settings.fetching import Fetch
from newstide.settings.modelling import Model, Text, Timeline
from newstide.settings.section import Section
from newstide.settings.sources import Source

FORMAT = 1


class Settings(Section):
    format: int = FORMAT
    title: str = "Topics over time"
    description: str = ""
    sources: list[Source] = Field(default_factory=list)
    fetch: Fetch = Fetch()
    text: Text = Text()
    model: Model = Model()
    timeline: Timeline = Timeline()
    label: Label = Label()
    store: Store = Store()
    compute: Compute = Compute()
    publish: Publish = Publish()
