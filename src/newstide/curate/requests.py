"""What the curate and check pages can ask the server to change."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from newstide.errors import NewstideError


class StaleEditError(NewstideError):
    """The page asked for a change without having seen the latest topics."""


class CellChanges(BaseModel):
    """Only the fields that are given change."""

    model_config = ConfigDict(extra="forbid", strict=True)

    topic: int
    name: str = ""
    keep: bool = True
    kind: Literal["general", "person"] = "general"
    merge_into: int | None = None


class PageRequest(BaseModel):
    version: str  # of the sheet that the page was showing


class Edit(PageRequest):
    change: CellChanges


class Dropping(PageRequest):
    topics: list[int]


class Attachment(PageRequest):
    lost: int  # a position in the sheet's lost names
    topic: int | None  # None discards the name


class Settlement(PageRequest):
    file_wins: list[bool]  # for each of the sheet's conflicts


class Restoration(PageRequest):
    number: int | None  # a version in the history; None starts again from the automatic names


Answer = Literal["yes", "no", "skip"]


class AboutQuestion(BaseModel):
    question: int  # its number


class CheckReply(AboutQuestion):
    key: str  # the page sends a reply until it is confirmed, and this makes it count once
    answer: Answer | None  # None takes the answer back


class CheckReplies(BaseModel):
    replies: list[CheckReply]
