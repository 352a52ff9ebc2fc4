"""The [text], [model] and [timeline] tables."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, StrictFloat, StrictInt, model_validator

from newstide.settings.section import Section

Period = Literal["day", "week", "month", "quarter", "year"]
Measure = Literal["share", "top3"]
Denominator = Literal["corpus", "none", "outlet"]
TextKind = Literal["full", "abstract", "headline"]
Count = Annotated[StrictInt, Field(ge=1)]
CountOrShare = Count | Annotated[StrictFloat, Field(ge=0, le=1)]


class Text(Section):
    language: str = "en"
    kind: TextKind | Literal["auto"] = "auto"
    min_words: Annotated[StrictInt, Field(ge=0)] = 1
    lemmas: bool = True
    stop_words: list[str] = Field(default_factory=list)
    ngrams: Annotated[Count, Field(le=5)] = 2
    max_terms: Count = 100_000
    min_df: CountOrShare | None = None
    max_df: CountOrShare | None = None
    drop_duplicates: bool = True
    drop_repeated_lines: bool = True


class Model(Section):
    kind: Literal["nmf", "lda"] = "nmf"
    topics: Annotated[Count, Field(le=2000)] | None = None
    seed: Annotated[StrictInt, Field(ge=0)] = 0
    train_from: date | None = None
    train_to: date | None = None

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        if self.train_from and self.train_to and self.train_from > self.train_to:
            raise ValueError("train_from is later than train_to")
        return self


class Timeline(Section):
    period: Period | None = None
    smooth: Count = 1
    measure: Measure = "share"
    denominator: Denominator = "corpus"
    totals: str | None = None
