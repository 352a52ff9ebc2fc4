"""Event loops on threads of their own, so that plain code can use async libraries.

They serve any thread, and callers that are inside a running loop themselves, as in Jupyter.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work` on the loop that lasts as long as the process. Ctrl-C cancels it."""
    with _starting:
        loop = _loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return _result(future)
    finally:
        future.cancel()


def run_on_new_loop(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work` on a loop that ends with it. Ctrl-C cancels it, and waits for its clean-up."""
    stop: Future[None] = Future()

    async def until_stopped() -> Result:
        task, stopped = asyncio.create_task(work), asyncio.wrap_future(stop)
        stopped.add_done_callback(lambda _: task.cancel())
        try:
            return await task
        finally:
            stopped.cancel()

    with ThreadPoolExecutor(1, "newstide-loop") as thread:
        try:
            return _result(thread.submit(copy_context().run, lambda: asyncio.run(until_stopped())))
        finally:
            stop.cancel()


def _result(future: Future[Result]) -> Result:
    # Once Polars is imported, a wait with no timeout sleeps through Ctrl-C.
    while not wait([future], timeout=0.2).done:
        pass
    return future.result()


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """A forked child inherits no threads, so each process has its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="newstide-loop", daemon=True).start()
    return loop
