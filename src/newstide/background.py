"""One event loop on a thread of its own, so that plain code can use async libraries.

It serves any thread, and callers that are inside a running loop themselves, as in Jupyter.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work` on the background loop. Ctrl-C cancels it."""
    with _starting:
        loop = _loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        # Once Polars is imported, a wait with no timeout sleeps through Ctrl-C.
        while not wait([future], timeout=0.2).done:
            pass
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """A forked child inherits no threads, so each process has its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="newstide-loop", daemon=True).start()
    return loop
