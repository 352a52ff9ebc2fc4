"""What every table of study.toml has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # Inputs stay out of errors, because a setting may hold a password.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)
