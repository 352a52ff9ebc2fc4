"""The bar that Prefect's UI shows for a run."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from threading import Event
from typing import cast
from uuid import UUID

import httpx
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from newstide.stages import STAGES

_SECONDS_BETWEEN_UPDATES = 2
_START = 0.0, "starting"


class ProgressBar:
    """A thread sends its newest value now and then, so no stage waits for the server."""

    def __init__(self) -> None:
        self.stage: str | None = None
        self.ending: str | None = None  # in place of "finished", for a run that has more to do
        self._value = _START
        self._closed = Event()
        self._thread = ThreadPoolExecutor(1, "newstide-progress")
        context = copy_context()
        self._id = self._thread.submit(context.run, create_progress_artifact, 0, None, _START[1])
        self._thread.submit(context.run, self._keep_sending)

    def say(self, description: str) -> None:
        self._value = self._value[0], description

    def enter(self, stage: str) -> None:
        self.stage = stage
        self.say(stage)
        self.show(stage, 0, None)

    def show(self, stage: str, done: float, total: float | None) -> None:
        if stage == self.stage and stage in STAGES:
            share = min(done / total, 1) if total else 0
            percent = 100 * ([*STAGES].index(stage) + share) / len(STAGES)
            self._value = percent, f"{stage} {share:.0%}" if total else stage

    def close(self, error: BaseException | None = None) -> None:
        self._closed.set()
        self._thread.shutdown()
        if error:
            how = "failed" if isinstance(error, Exception) else "interrupted"
            self.say(f"{how} in {self.stage}" if self.stage else f"{how} before its first stage")
        elif self.ending:
            self.say(self.ending)
        else:
            self._value = 100, "finished"
        self._send()

    def _keep_sending(self) -> None:
        sent = _START
        while not self._closed.wait(_SECONDS_BETWEEN_UPDATES):
            if self._value != sent:
                sent = self._value
                self._send()

    def _send(self) -> None:
        with suppress(httpx.HTTPError):  # a bar is not worth a failed run
            update_progress_artifact(cast(UUID, self._id.result()), *self._value)
