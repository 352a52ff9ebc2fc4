"""What makes a stage a Prefect task."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE

from newstide import progress
from newstide.errors import NewstideError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, ConnectionError) or not isinstance(state.data, NewstideError)


def stage_task(
    name: str,
) -> Callable[[Callable[Arguments, Result]], Task[Arguments, Result]]:
    """Prefect caches nothing: a stage skips by itself when its artifact exists."""

    def decorate(work: Callable[Arguments, Result]) -> Task[Arguments, Result]:
        @wraps(work)
        def reported(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            progress.report(name, 0)
            result = work(*arguments, **keywords)
            progress.report(name, 1, 1)
            return result

        return task(
            name=name,
            task_run_name=name,
            retries=2,
            retry_delay_seconds=[1, 5],
            retry_condition_fn=_may_pass,
            cache_policy=NO_CACHE,
            persist_result=False,
        )(reported)

    return decorate
