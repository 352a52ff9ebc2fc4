"""What makes a function a Prefect task of one stage: its retries, and its edges in the graph."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings
from prefect.states import Completed

from newstide import progress
from newstide.background import run_on_new_loop
from newstide.memory import return_freed_memory
from newstide.stages import STAGES

log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_RETRY_SECONDS = [60, 300, 900]
_SKIPPED = "Skipped"


@dataclass
class TaskGraph:
    """The tasks that a flow run has called. Each follows those of its stage and the one before."""

    on_stage: Callable[[str], None] = lambda stage: None
    skipped: Collection[str] = ()  # stages that an earlier try finished
    results: dict[str, Any] = field(default_factory=dict)  # by the task's name
    idle: set[str] = field(default_factory=set)  # the tasks that found nothing to do
    _states: dict[str, list[State[Any]]] = field(default_factory=dict)  # by stage, in order

    def enter(self, stage: str) -> list[State[Any]]:
        """Note that a task of `stage` begins. Returns the tasks that it follows."""
        if stage not in self._states:
            self._states[stage] = []
            self.on_stage(stage)
        return [state for states in [*self._states.values()][-2:] for state in states]

    def finish(self, stage: str, name: str, state: State[Any]) -> Any:
        """Returns the task's result, or raises its failure, which fails the flow."""
        self.results[name] = state.result()
        self._states[stage].append(state)  # Prefect runs no task that follows a failed one
        if state.name == _SKIPPED:
            self.idle.add(name)
        return self.results[name]


_graph: ContextVar[TaskGraph] = ContextVar("graph")
current_graph = _graph.get


@contextmanager
def recording(graph: TaskGraph) -> Iterator[TaskGraph]:
    """A flow calls its tasks inside this."""
    token = _graph.set(graph)
    try:
        yield graph
    finally:
        _graph.reset(token)


def skipped(result: Result, why: str) -> Result:
    """A task that had nothing to do returns this. Its caller still gets `result`."""
    return cast(Result, Completed(name=_SKIPPED, message=why, data=result))


def is_retryable(error: object) -> bool:
    """Only an outage is retried. A fault in the input or the code would happen again."""
    return isinstance(error, ConnectionError | TimeoutError)


def _announce_retry(_task: Any, _run: Any, state: State[Any]) -> bool:
    if retryable := is_retryable(state.data):
        log.warning(f"{state.data}\nWaiting to try again. Ctrl-C stops, and loses nothing.")
    return retryable


def _as_task(name: str, work: Callable[..., Any]) -> Any:
    delays = get_current_settings().tasks.default_retry_delay_seconds or _RETRY_SECONDS
    return task(
        name=name,
        task_run_name=name,
        retries=len(_RETRY_SECONDS),
        retry_delay_seconds=cast(Any, delays),
        retry_condition_fn=_announce_retry,
        cache_policy=NO_CACHE,
        persist_result=False,
    )(work)


def stage_task(
    stage: str, name: str | None = None
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function a task of `stage`. Prefect caches nothing, since stages skip by themselves.

    In a stage that an earlier try finished, the task does not run, and its call returns None.
    A stage's own task shows as Skipped if it made no artifact.
    """
    makes_artifacts = not name and stage in STAGES and STAGES[stage].artifacts
    name = name or stage

    def decorate(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(work)
        def reported(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            progress.report(name, 0)
            counts: Counter[str] = Counter()
            with progress.counting(counts.update):
                result = work(*arguments, **keywords)
            progress.report(name, 1, 1)
            return_freed_memory()
            if makes_artifacts and not counts[progress.RESULTS_MADE]:
                return skipped(result, "Its result was up to date.")
            return result

        prefect_task = _as_task(name, reported)

        @wraps(work)
        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
            graph = current_graph()
            if stage in graph.skipped:
                return None
            upstream = graph.enter(stage)
            state = prefect_task(*arguments, **keywords, wait_for=upstream, return_state=True)
            return graph.finish(stage, name, state)

        return call

    return decorate


def run_side_by_side(stage: str, works: Mapping[str, Callable[[], Awaitable[object]]]) -> None:
    """Run each coroutine function as a task of that name, all at once and each with its retries.

    One that returns True shows as Paused. A failure is raised when all have ended. The tasks are
    async, because Ctrl-C cannot interrupt a thread that Prefect has put to sleep before a retry.
    """
    graph = current_graph()
    upstream = graph.enter(stage)

    async def run(name: str) -> Any:
        async def work() -> object:
            return Completed(name="Paused") if await works[name]() else None

        return await _as_task(name, work)(wait_for=upstream, return_state=True)

    async def run_all() -> list[Any]:
        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(run(name)) for name in works]
        return [run.result() for run in runs]

    failures = []
    for name, state in zip(works, run_on_new_loop(run_all()), strict=True):
        try:
            graph.finish(stage, name, state)
        except Exception as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
