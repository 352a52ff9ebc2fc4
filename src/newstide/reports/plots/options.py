"""The choices that `plot` offers."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from newstide.errors import NewstideError
from newstide.settings.schema import Denominator, Measure


class PlotOptions(BaseModel):
    """None leaves a choice to the study's [timeline], or to what suits the figure."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    by: str | None = None
    groups: list[str] = []
    smooth: int | None = Field(None, ge=1)
    measure: Measure | None = None
    denominator: Denominator | None = None
    intervals: bool | None = None
    spikes: bool = True
    events: bool = True
    volume: bool = True
    note: bool = True
    title: str | None = None
    width: float | None = Field(None, ge=60, le=600)  # of the figure, in millimetres
    height: float | None = Field(None, ge=20, le=400)  # of each panel
    font: str | None = None

    @field_validator("groups", mode="before")
    @classmethod
    def _listed(cls, groups: object) -> object:
        return [groups] if isinstance(groups, str) else [] if groups is None else groups

    @classmethod
    def checked(cls, **options: Any) -> Self:
        try:
            checked = cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            name = fault["loc"][0]
            if fault["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise NewstideError(f"`plot` has no option {name!r}. It has: {known}.") from None
            unit = " (in millimetres)" if name in ("width", "height") else ""
            said = f"--{name}{unit} is {fault['input']!r}. {fault['msg']}."
            raise NewstideError(said.replace("Input should", "It should")) from None
        if checked.groups and checked.by is None:
            raise NewstideError("--group names a value of a column. Name the column with --by.")
        return checked
