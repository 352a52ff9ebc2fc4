"""The [fetch] table."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from newstide.settings.section import Section


def _host(written: str) -> str:
    """`host` or `host:port`, also from a pasted address."""
    host = re.sub(r"^https?://|/$", "", written.strip().lower())
    if re.fullmatch(r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", host):
        return f"[{host}]"
    if not re.fullmatch(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?", host):
        raise ValueError('name each host in full, as in ["archive.internal", "127.0.0.1:8000"]')
    return host


class Fetch(Section):
    enabled: bool = True
    allow_hosts: list[Annotated[str, AfterValidator(_host)]] = Field(default_factory=list)
    contact: str = Field("", pattern=r"^[ -~]*$")  # goes into the user agent
    concurrency: int = Field(16, ge=1, le=256)
    delay: float = Field(1, ge=0, le=120)
    timeout: float = Field(30, gt=0, le=3600)
    retries: int = Field(2, ge=0, le=10)
    use_proxy: bool = False
    wayback: bool = False
    wayback_url: str = Field("https://web.archive.org", pattern=r"^https?://[^\s@]+$")
