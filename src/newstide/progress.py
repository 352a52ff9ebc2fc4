"""How stages tell whoever is watching, a terminal or Prefect, how far they are.

Messages for a person go to the `newstide` logger.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, float, float | None], None]
Tally = Callable[[Mapping[str, int]], None]

ARTICLES_ADDED, RESULTS_MADE = "Articles added", "Results made"

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())
_counters: ContextVar[tuple[Tally, ...]] = ContextVar("counters", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def report(stage: str, done: float, total: float | None = None) -> None:
    for listener in _listeners.get():
        listener(stage, done, total)


@contextmanager
def counting(tally: Tally) -> Iterator[None]:
    token = _counters.set((*_counters.get(), tally))
    try:
        yield
    finally:
        _counters.reset(token)


def count(amounts: Mapping[str, int]) -> None:
    """Say what has just been stored, by name. It counts even if the stage then fails."""
    for tally in _counters.get():
        tally(amounts)


def tracked(stage: str, items: Sequence[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(stage, done, len(items))
        yield item
