"""The crawl stage: the study's queries, a page at a time, with a checkpoint after each."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from newstide import progress
from newstide.crawl import estimate
from newstide.crawl.coverage import write_coverage
from newstide.crawl.days import Days, Span
from newstide.crawl.intake import Intake
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.crawl.protocol import Page, Reader, Refused, find_api
from newstide.crawl.quota import QuotaSpent
from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

# Besides finishing an open job: nothing; the queries that run on to today; the end of every query.
Reach = Literal["open", "new", "late"]

_WORTH_COUNTING = 3000  # hits; counting a smaller crawl would add too much to its cost
_SHORTFALLS_SHOWN = 10


@dataclass(frozen=True)
class Crawled:
    added: int = 0
    pause: str | None = None  # how far the crawl is and how to go on, if the quota is spent


@dataclass
class _Session:
    scope: CrawlPlan
    connections: ExitStack
    readers: dict[str, Reader] = field(default_factory=dict)
    spent: dict[str, datetime | None] = field(default_factory=dict)  # by kind of source
    touched: Days = field(default_factory=Days)
    is_large: bool = False

    def __post_init__(self) -> None:
        self.intake = Intake(self.scope.workspace.articles)

    def read(self, within: Days | None = None) -> None:
        """All queries go forward together, through the training window first."""
        write_coverage(self.scope)
        counted = within is not None
        while step := self._next_step(within):
            strand, (first, last) = step
            with self._pausing(strand):
                self._turn_page(strand, first, last)
            if self.is_large and not counted:
                counted = True
                self.count()
            progress.report("crawl", estimate.share_read(self.scope, self.scope.strands), 1)

    def count(self) -> None:
        """Ask how many hits lie on the days for which that is not known."""
        for strand in self.scope.strands:
            for span in estimate.uncounted(self.scope, strand).spans():
                if strand.source.kind not in self.spent:
                    with self._pausing(strand):
                        for count in self._reader(strand).count(strand.queries[0].any, *span):
                            strand.ledger.count(*count)
                        self.scope.save(strand)

    def _next_step(self, within: Days | None) -> tuple[QueryStream, Span] | None:
        strands = [s for s in self.scope.strands if s.source.kind not in self.spent]
        left = [self.scope.left(strand) for strand in strands]
        if within is not None:
            left = [days & within for days in left]
        for choices in ([days & self.scope.training_days for days in left], left):
            steps = [(s, days.spans()[0]) for s, days in zip(strands, choices, strict=True) if days]
            if steps:
                return min(steps, key=lambda step: step[1][0])
        return None

    def _turn_page(self, strand: QueryStream, first: date, last: date) -> None:
        page, ledger = self._ask(strand, first, last), strand.ledger
        if page.articles is not None and len(page.articles):
            self.intake.take(page.articles, strand.source.kind, strand.label)
            days = [min(day, date.today()) for day in page.articles["date"].drop_nulls()]
            ledger.newest = max(filter(None, [ledger.newest, *days]), default=None)
        if strand.period and page.through:
            ledger.counts = [c for c in ledger.counts if c[1] < first or c[0] > page.through]
        for start, end, hits in page.counts:
            self.is_large |= strand.follows_hits and hits >= _WORTH_COUNTING
            if not strand.follows_hits or hits < (strand.api.most_hits or 0):
                ledger.count(start, end, hits)
        ledger.turn(first, page, strand.source.overlap_days)
        self.touched |= Days.between(first, page.through or first)
        # After the articles, so that a crash in between repeats a page and skips none.
        self.scope.save(strand)

    def _ask(self, strand: QueryStream, first: date, last: date) -> Page:
        reader = self._reader(strand)
        if not strand.period:
            cursor, _ = strand.ledger.cursors.get(first, (None, 0))
            return reader.read(strand.queries[0].any, first, last, cursor)
        try:
            return reader.output(first, last, strand.period)
        except Refused as refusal:
            if refusal.status != 400:
                raise
            # The articles matter more than their denominator.
            return Page(through=last, gaps=[(first, last, "the API would not count these days")])

    def _reader(self, strand: QueryStream) -> Reader:
        from newstide.crawl.client import connect

        name = strand.source.model_dump_json(exclude={"queries"})
        if name not in self.readers:
            client = self.connections.enter_context(connect(strand.api, strand.source))
            self.readers[name] = strand.api.reader(client)
        return self.readers[name]

    @contextmanager
    def _pausing(self, strand: QueryStream) -> Iterator[None]:
        try:
            yield
        except QuotaSpent as spent:
            self.spent[strand.source.kind] = spent.until


def crawl(workspace: Workspace, reach: Reach = "new", only: Span | None = None) -> Crawled:
    """Read what is left and what is new or, with `only`, read just those days again."""
    with workspace.lock(), ExitStack() as connections:
        scope, within = checked_plan(workspace, only), only and Days.between(*only)
        session = _Session(scope, connections)
        try:
            if only:
                scope.begin_backfill(only)
                session.read(within)
            else:
                _read_jobs(session, reach)
            if not session.spent and _settle_period(scope):
                session.scope = CrawlPlan(workspace)
                session.read(within)
            session.scope.end_what_is_whole()
        except BaseException:
            with suppress(NewstideError, OSError):  # the first failure is the one to report
                write_coverage(session.scope)
            raise
        write_coverage(session.scope)
        return _conclude(session)


def plan(workspace: Workspace) -> CrawlPlan:
    """The crawl that would run now, with its hits counted. That takes a few requests."""
    with workspace.lock(), ExitStack() as connections:
        scope = checked_plan(workspace)
        session = _Session(scope, connections)
        session.count()
        if session.spent:
            log.warning("The quota is spent for today, so some queries could not be counted.")
        return scope


def checked_plan(workspace: Workspace, only: Span | None = None) -> CrawlPlan:
    scope = CrawlPlan(workspace)
    if not scope.strands:
        raise NewstideError(
            "The study has no [[sources]] to crawl. Add one to study.toml (`newstide init DIR "
            "--template september11` writes an example), or use `newstide import FILE...`."
        )
    for source in workspace.settings.sources:
        find_api(source.kind)
    if only and only[0] > only[1]:
        raise NewstideError(f"--from {only[0]} is later than --to {only[1]}. Swap them.")
    if only and not scope.sought & Days.between(*only):
        covered = ", ".join(f"{first} to {last}" for first, last in scope.sought.spans())
        raise NewstideError(
            f"No query covers {only[0]} to {only[1]}; they cover {covered or 'only the future'}. "
            "Change a query's `from` or `to` in study.toml, then backfill again."
        )
    return scope


def _read_jobs(session: _Session, reach: Reach) -> None:
    scope = session.scope
    if scope.job.until and (scope.job.unfinished or reach == "open"):
        session.read()
        if session.spent or reach == "open" or scope.until == date.today():
            return
    scope.begin(every_query=reach == "late")
    session.read()


def _settle_period(scope: CrawlPlan) -> bool:
    """The outlet's output is counted by period, and a default one waits for all the dates."""
    from newstide.analysis.periods import default_period

    if scope.period or not scope.counts_output or scope.training_window_incomplete:
        return False
    if (articles := scope.workspace.articles.read()).is_empty():
        return False
    scope.workspace.record(default_period=default_period(articles))
    return True


def _conclude(session: _Session) -> Crawled:
    scope, added = session.scope, session.intake.added
    log.info(f"Crawled {added:,} new articles.")
    if short := estimate.shortfalls(scope, session.touched):
        shown = "".join(f"\n  {line}" for line in short[:_SHORTFALLS_SHOWN])
        log.warning(
            f"Shortfall: some days were not given in full, so their periods are partial.{shown}\n"
            "`newstide status` lists them all, and `newstide backfill` reads them again."
        )
    for strand in scope.strands:
        is_whole = strand.wanted(scope.until) and not scope.left(strand)
        if is_whole and not strand.period and not strand.ledger.newest:
            log.warning(
                f"{strand.source.kind} has no article for {strand.label}. Check that query's "
                "words and dates."
            )
    if not session.spent:
        return Crawled(added)
    share = estimate.share_read(scope, scope.strands)
    stored = scope.workspace.articles.read()["queries"].is_not_null().sum()
    left = [outlook for outlook in estimate.estimates(scope) if outlook.requests]
    soonest = min(filter(None, session.spent.values()), default=None)
    command = "run"
    if span := scope.job.backfill:
        command = f"backfill --from {span[0]} --to {span[1]}"
    pause = (
        f"Paused: the daily quota is spent, with {stored:,} articles stored and "
        f"{int(100 * share)}% of the queries' days read. {' '.join(map(str, left))} "
        f"To go on, run `newstide {command}` again "
        f"{f'after {soonest:%Y-%m-%d %H:%M}' if soonest else 'tomorrow'}, or leave "
        "`newstide serve` running."
    )
    log.info(pause)
    return Crawled(added, pause)
