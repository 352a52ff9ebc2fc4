"""What a worker tells the flow, as lines of JSON in its log."""

import json
import logging
from typing import Any

from newstide import progress

log = logging.getLogger(__name__)

OUT_OF_MEMORY = 12  # the worker's exit status when an allocation is refused
_MARK = "newstide"


def send(kind: str, *values: Any) -> None:
    """Send `log` (level, text), `progress` (stage, done, total) or `end` (a failure or None)."""
    print(json.dumps({_MARK: kind, "values": values}), flush=True)


class Sender(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        send("log", record.levelno, record.getMessage())


class Receiver:
    """Repeats a worker's messages and progress as if the work were done here."""

    def __init__(self) -> None:
        self.ended = False
        self.failure: str | None = None

    def receive(self, line: str) -> None:
        try:
            message = json.loads(line)
            kind, values = message[_MARK], message["values"]
        except (ValueError, KeyError, TypeError):
            kind, values = "log", [logging.INFO, line]
        if kind == "progress":
            progress.report(*values)
        elif kind == "end":
            self.ended, self.failure = True, values[0]
        else:
            log.log(values[0], f"Worker: {values[1]}")
