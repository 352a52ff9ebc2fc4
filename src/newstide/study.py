"""The interface to a study, which the command line uses too, so both make the same checks."""

import logging
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from newstide.dates import Day, days_of
from newstide.errors import NewstideError
from newstide.files.options import ImportOptions
from newstide.files.output import format_of, write_batches
from newstide.flows.launch import configure_prefect, launch
from newstide.workspace.folder import SETTINGS_FILE, Workspace
from newstide.workspace.templates import create_study, ensure_study

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from newstide.analysis.filters import Where
    from newstide.cloud.publishing import Changes
    from newstide.recommend.recommend import Recommendation
    from newstide.reports.topics import BySection
    from newstide.tuning.compare import Comparison
    from newstide.tuning.tune import Tuning

log = logging.getLogger(__name__)


class Study:
    """A folder with a study.toml. Each method does what the command of its name does.

    Failures that a person can mend are raised as `newstide.errors.NewstideError`.
    """

    def __init__(self, folder: str | Path = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        from newstide.reports.summary import summary_html

        return summary_html(str(self.folder))

    @classmethod
    def init(
        cls,
        folder: str | Path,
        template: str = "blank",
        site: str | None = None,
        allow_private: bool = False,
    ) -> Self:
        """With a `site`, the study follows that outlet by the best way that it offers."""
        from newstide.crawl.sources import find_api

        study = cls(folder)
        if site is not None:
            from newstide.crawl.discovery import discover

            if template != "blank":
                raise NewstideError("Choose one of --site and --template.")
            create_study(
                study.folder, edit=lambda text: discover(site, allow_private).added_to(text)
            )
            command = f"newstide serve --study {shlex.quote(str(folder))}"
            log.info(f"Wrote {Path(folder, SETTINGS_FILE)}. Next: {command}")
            return study
        sources = create_study(study.folder, template).sources
        keys = {key.variable for source in sources if (key := find_api(source.kind).key)}
        command = f"newstide run --study {shlex.quote(str(folder))}"
        step = f"set {' and '.join(sorted(keys))}, then {command}" if keys else f"{command} FILE..."
        log.info(f"Wrote {Path(folder, SETTINGS_FILE)}. Next: {step}")
        return study

    @classmethod
    def demo(cls, folder: str | Path = "newstide-demo") -> Self:
        """A study of the State of the Union addresses, run through to its site."""
        from newstide.demo.preparing import prepare_demo

        study = cls(folder)
        prepare_demo(study.folder)
        study.run()
        return study

    @property
    def page(self) -> Path:
        """Where the site's entry page is, once it is built."""
        return self._workspace.page

    def import_files(self, *files: str | Path, **options: Any) -> int:
        """Returns how many articles are new. It starts a study if the folder has none.

        The options are `columns` ({"text": "Story"}), `encoding`, `date_format`, `pattern` and
        `on_conflict`.
        """
        from newstide.stages.importing import import_files

        checked = ImportOptions(**options)
        ensure_study(self.folder)
        return import_files(self._workspace, list(map(Path, files)), checked)

    def preview_import(self, *files: str | Path, **options: Any) -> "pl.DataFrame":
        """Says which column becomes what, and returns the articles. It stores nothing."""
        from newstide.stages.importing import preview_files

        is_study = (self.folder / SETTINGS_FILE).exists()
        language = self._workspace.settings.text.language if is_study else None
        return preview_files(list(map(Path, files)), ImportOptions(**options), language)

    def remove(
        self,
        *ids: str,
        files: str | Path | Sequence[str | Path] = (),
        where: Mapping[str, str | Sequence[str]] | None = None,
        first: Day | None = None,
        last: Day | None = None,
        dry_run: bool = False,
        undo: bool = False,
        missing: bool = False,
        **options: Any,
    ) -> "pl.DataFrame":
        """Returns the articles that went, or with `undo` those that came back.

        `first` and `last` are --from and --to. The options are those of `import_files`.
        """
        from newstide.remove import Criteria, forget_missing, remove, undo_removal

        paths = [files] if isinstance(files, str | Path) else files
        criteria = Criteria(ids, list(map(Path, paths)), where or {}, first, last)
        if bool(criteria) + undo + missing > 1:
            raise NewstideError("--undo and --missing each stand alone. Leave the rest out.")
        if undo:
            return undo_removal(self._workspace, dry_run)
        if missing:
            return forget_missing(self._workspace, dry_run)
        return remove(self._workspace, criteria, ImportOptions(**options), dry_run)

    def run(self, *files: str | Path, **options: Any) -> Path | None:
        """The whole flow, after importing `files`.

        Returns the site's entry page, or None while a paused crawl holds back the first fit.
        """
        if files:
            ensure_study(self.folder)
        paths = [str(Path(file).resolve()) for file in files]
        return self._page("run", files=paths, options=ImportOptions(**options))

    def refresh(self) -> Path | None:
        return self._page("refresh")

    def backfill(self, first: Day, last: Day) -> Path | None:
        from newstide.crawl.plan import checked_plan

        first, last = days_of(first)[0], days_of(last)[1]
        checked_plan(self._workspace, (first, last))
        return self._page("backfill", first=first, last=last)

    def rerun(self, stage: str | None = None) -> Path | None:
        from newstide.flows.rerun_request import rerun_request

        rerun_request(self._workspace, stage)
        return self._page("rerun", stage=stage)

    def serve(self, port: int = 4200) -> None:
        """Returns when it is interrupted."""
        from newstide.crawl.sources import check_source, find_api
        from newstide.flows.serving import serve

        for source in self._workspace.settings.sources:
            check_source(source)
            find_api(source.kind).required_key()  # now, and not unattended next month
        serve(self._workspace, port)

    def crawl(self) -> int:
        """Returns how many articles are new."""
        from newstide.crawl.plan import checked_plan

        checked_plan(self._workspace)
        return int(self._launch("crawl"))

    def plan_crawl(self) -> "pl.DataFrame":
        """What is left of each query, as `crawl --plan` prints it. It takes a few requests."""
        from newstide.crawl.estimate import estimates, plan_table
        from newstide.stages.crawl import counted_plan

        counted = counted_plan(self._workspace)
        for estimate in estimates(counted):
            done = f"{estimate.name} has nothing left to read."
            log.info(str(estimate) if estimate.requests else done)
        return plan_table(counted)

    def fetch(self, retry: bool = False) -> dict[str, int]:
        """Returns how many pages had each outcome."""
        from newstide.stages.fetch import fetch, without_text
        from newstide.tasks.dask import shard_extractor

        workspace = self._workspace
        if not workspace.settings.fetch.enabled:
            raise NewstideError(
                "This study has `enabled = false` under [fetch]. Take that line out."
            )
        configure_prefect()  # a Dask cluster is reached through it
        if outcomes := fetch(workspace, shard_extractor(workspace), retry):
            return outcomes
        if count := len(without_text(workspace)):
            log.info(
                f"Nothing new to fetch. {count:,} articles have no text: see --list and --retry."
            )
        else:
            log.info("Nothing to fetch: no article with an address lacks its text.")
        return {}

    def unfetched(self) -> "pl.DataFrame":
        """The articles without text, and why, as `fetch --list` prints them."""
        from newstide.stages.fetch import unfetched

        return unfetched(self._workspace)

    def status(self) -> str:
        from newstide.reports.status import status

        return status(self._workspace)

    def fit(self, restore: bool = False, extend: int | None = None) -> Path:
        """Fit again, go back to the previous model, or add `extend` topics; then build the site."""
        if extend is not None:
            from newstide.extend import model_to_extend

            if restore:
                raise NewstideError("Choose one of --restore and --extend.")
            model = model_to_extend(self._workspace, extend)  # refuses before a server starts
            return Path(self._launch("fit", extend=extend, model=model.key))
        if not restore:
            return Path(self._launch("fit"))
        from newstide.stages.fit import restore as restore_model

        restore_model(self._workspace)
        return self.build()

    def build(self) -> Path:
        from newstide.site_update import update_site

        return update_site(self._workspace)

    def open(self) -> Path:
        import webbrowser

        if not (page := self.page).exists():
            raise NewstideError("The study has no site yet. Run `newstide run`.")
        if not webbrowser.open(page.as_uri()):
            raise NewstideError(
                f"No browser was found. Open {page.as_uri()} in one, or set BROWSER."
            )
        return page

    def curate(self, port: int = 0, browser: bool = True) -> None:
        """Returns when it is interrupted."""
        from newstide.curate.curator import Curator
        from newstide.curate.session import serve_page

        serve_page(Curator(self.folder, self.build), port, browser)

    def check_page(
        self, subject: str | int, audit: int | None = None, port: int = 0, browser: bool = True
    ) -> None:
        """Serves the page that the `check` command opens. Returns when it is interrupted."""
        from newstide.curate.check_page import CheckPage
        from newstide.curate.session import serve_page

        serve_page(CheckPage(Workspace(self.folder), subject, audit), port, browser)

    def publish(
        self,
        to: str | None = None,
        *,
        dry_run: bool = False,
        rollback: bool = False,
        take_over: bool = False,
    ) -> str:
        """Returns the site's address."""
        from newstide.stages.publish import publish

        return publish(self._workspace, to, dry_run, rollback, take_over).address

    def plan_publish(
        self, to: str | None = None, *, rollback: bool = False, take_over: bool = False
    ) -> "Changes":
        """The `uploads` and `removals` that `publish` would make."""
        from newstide.stages.publish import publish

        return publish(self._workspace, to, True, rollback, take_over).changes

    def label(
        self,
        urls: str | Path | None = None,
        *,
        timeline: bool = False,
        output: str | Path | None = None,
        format: str | None = None,
        **options: Any,
    ) -> "pl.DataFrame":
        """The options are the command's: `categories`, `classifier`, `labels`, `review`…"""
        import polars as pl

        from newstide.labelling.job import LabelJob
        from newstide.labelling.lines import category_timeline
        from newstide.labelling.options import LabelOptions
        from newstide.workspace.outputs import check_output, write_table

        job = LabelJob(self.folder, LabelOptions.model_validate({"urls": urls, **options}))
        job.check()
        if path := _output_path(output, format):
            check_output(job.workspace, path, job.inputs)
            if (self.folder / SETTINGS_FILE).exists():  # a list's pages have a store of their own
                check_output(self._workspace, path)
        rows = launch("label", study=str(self.folder), options=job.options)
        table = category_timeline(job) if timeline else pl.read_parquet(rows, glob=False)
        if path:
            write_table(job.workspace, [table], path, format)
        return table

    def search(
        self,
        query: str,
        timeline: bool = False,
        *,
        by: str | None = None,
        where: "Where | None" = None,
        first: Day | None = None,
        last: Day | None = None,
        output: str | Path | None = None,
        format: str | None = None,
    ) -> "pl.DataFrame":
        """Every matching article with its passage, or with `timeline` their line."""
        from newstide.analysis.filters import ArticleFilter

        workspace, only = self._workspace, ArticleFilter.of(where, first, last)
        if by is not None and not timeline:
            raise NewstideError("--by splits a line, so it needs --timeline.")
        write = _writer(workspace, output, format)
        if timeline:
            from newstide.subjects.tables import query_timeline

            return write(query_timeline(workspace, query, by, only))
        from newstide.subjects.search import search

        return write(search(workspace, query, only))

    def to_check(self, subject: str | int, count: int = 20, audit: bool = False) -> "pl.DataFrame":
        """The articles to ask about next. An audit's draw is noted in checks.csv."""
        from newstide.subjects.checker import Checker

        checker = Checker(self._workspace, subject)
        return checker.to_audit(count) if audit else checker.to_check(count)

    def check(self, subject: str | int, answers: Mapping[str, bool | None]) -> None:
        """Say, by their ids, which articles belong. None skips one."""
        from newstide.subjects.checker import Checker

        Checker(self._workspace, subject).answer(answers)

    def topics(self) -> "pl.DataFrame":
        return self.export("topics")

    def classify(self, text: str) -> "pl.DataFrame":
        from newstide.reports.classify import classify

        return classify(self._workspace, text)

    def headlines(self, count: int = 10) -> "pl.DataFrame":
        from newstide.reports.topics import best_headlines

        return best_headlines(self._workspace, count)

    def sections(self) -> "BySection":
        from newstide.reports.topics import by_section

        return by_section(self._workspace)

    def recommend(self, article: str | None = None, **options: Any) -> "Recommendation":
        """The options are `text`, `topic`, `random`, `seed`, `count` and `method`."""
        from newstide.recommend.recommend import recommend

        return recommend(self._workspace, article, **options)

    def tune(self, topics: Sequence[int] | None = None, **options: Any) -> "Tuning":
        """The options are `kind`, `seeds` and `plot`."""
        from newstide.tuning.tune import tune

        return tune(self._workspace, topics, **options)

    def compare(
        self, left: str = "current", right: str = "sklearn", topics: int | None = None
    ) -> "Comparison":
        from newstide.tuning.compare import compare

        return compare(self._workspace, left, right, topics)

    def robust(self, seeds: int = 2, topics: Sequence[int] | None = None) -> "pl.DataFrame":
        """Returns the `robustness` table, and rebuilds the site to show it."""
        from newstide.reports.current import current_scores
        from newstide.robust.refits import plan_fits, refit
        from newstide.workspace.model import current_model

        workspace = self._workspace
        with workspace.lock():
            fits = plan_fits(current_model(workspace), seeds, topics)
            self.build()  # takes in new articles, and finds a fault in topics.csv before the wait
            refit(workspace, current_scores(workspace), fits)
            self.build()
            return self.export("robustness")

    def contrast(
        self,
        line: str | int | None = None,
        *,
        by: str | None = None,
        groups: Sequence[str] | None = None,
        before: Day | None = None,
        where: "Where | None" = None,
        first: Day | None = None,
        last: Day | None = None,
    ) -> "pl.DataFrame":
        """A row for the line or, with none, for every line, the largest difference first."""
        from newstide.analysis.filters import ArticleFilter
        from newstide.reports.contrast import contrast
        from newstide.reports.current import series_to_report
        from newstide.site_update import all_lines

        workspace, only = self._workspace, ArticleFilter.of(where, first, last)
        series = series_to_report(workspace)
        return contrast(series, all_lines(workspace, series), line, by, groups, before, only)

    def plot(
        self,
        *lines: str | int | Iterable[str | int],
        where: "Where | None" = None,
        first: Day | None = None,
        last: Day | None = None,
        output: str | Path | None = None,
        **options: Any,
    ) -> "Figure":
        """The options are the command's: `by`, `groups`, `smooth`, `intervals`, `width`…"""
        from newstide.analysis.filters import ArticleFilter
        from newstide.plot import plot
        from newstide.reports.plots.options import PlotOptions

        only, path = ArticleFilter.of(where, first, last), output and Path(output).expanduser()
        return plot(self._workspace, lines, only, PlotOptions.checked(**options), path or None)

    def export(
        self,
        table: str,
        with_text: bool = False,
        by: str | None = None,
        *,
        where: "Where | None" = None,
        first: Day | None = None,
        last: Day | None = None,
        output: str | Path | None = None,
        format: str | None = None,
    ) -> "pl.DataFrame":
        """`first` and `last` are --from and --to."""
        import polars as pl

        from newstide.analysis.filters import ArticleFilter
        from newstide.export import export

        workspace = self._workspace
        batches = export(workspace, table, with_text, by, ArticleFilter.of(where, first, last))
        return _writer(workspace, output, format)(pl.concat(batches))

    def export_to(
        self,
        output: str | Path | BinaryIO,
        table: str,
        with_text: bool = False,
        by: str | None = None,
        *,
        where: "Where | None" = None,
        first: Day | None = None,
        last: Day | None = None,
        format: str | None = None,
    ) -> None:
        """Write a table to a path or a binary file, without holding all of it in memory."""
        from newstide.analysis.filters import ArticleFilter
        from newstide.export import export
        from newstide.workspace.outputs import check_output, write_table

        workspace = self._workspace
        batches = export(workspace, table, with_text, by, ArticleFilter.of(where, first, last))
        if not isinstance(output, str | Path):
            named = Path(str(getattr(output, "name", "")))
            return write_batches(batches, format_of(named, format), output)
        format_of(path := Path(output).expanduser(), format)
        check_output(workspace, path)
        return write_table(workspace, batches, path, format)

    @property
    def _workspace(self) -> Workspace:
        """The study is opened anew each time, so that an edit to study.toml counts."""
        return Workspace(self.folder)

    def _page(self, flow: str, **parameters: Any) -> Path | None:
        page = self._launch(flow, **parameters)
        return Path(page) if page else None

    def _launch(self, flow: str, **parameters: Any) -> Any:
        return launch(flow, study=str(self._workspace.folder), **parameters)


def _writer(
    workspace: Workspace, output: str | Path | None, format: str | None
) -> "Callable[[pl.DataFrame], pl.DataFrame]":
    """Check `output` now. The function writes a table there, if it is named, and returns it."""
    if not (path := _output_path(output, format)):
        return lambda table: table
    from newstide.workspace.outputs import check_output, write_table

    def write(table: "pl.DataFrame") -> "pl.DataFrame":
        write_table(workspace, [table], path, format)
        return table

    check_output(workspace, path)
    return write


def _output_path(output: str | Path | None, format: str | None) -> Path | None:
    """A name that contradicts the format is refused now, before any work is done."""
    if not output:
        return None
    format_of(path := Path(output).expanduser(), format)
    return path
