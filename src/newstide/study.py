"""The interface to a study, which the command line uses too, so both make the same checks."""

from collections.abc import Iterable, Mapping, Sequence
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from newstide.dates import Day, days_of
from newstide.errors import NewstideError
from newstide.files.options import ImportOptions
from newstide.files.output import format_of, write_batches
from newstide.flows.launch import configure_prefect, launch
from newstide.workspace.folder import SETTINGS_FILE, Workspace
from newstide.workspace.table_output import TableOutput
from newstide.workspace.templates import ensure_study

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from newstide.analysis.filters import Where
    from newstide.cloud.publishing import Changes
    from newstide.recommend.recommend import Recommendation
    from newstide.reports.topics import BySection
    from newstide.tuning.compare import Comparison
    from newstide.tuning.tune import Tuning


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
        """Start a study from a template or, with a `site`, one that follows that outlet."""
        from newstide.create import create

        create(folder, template, site, allow_private)
        return cls(folder)

    @classmethod
    def demo(cls, folder: str | Path = "newstide-demo") -> Self:
        """Make a study of the State of the Union addresses, and run it through to its site."""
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
        """Store the files' articles, and return how many are new. It starts a study if need be.

        The options are `columns` ({"text": "Story"}), `encoding`, `date_format`, `pattern` and
        `on_conflict`.
        """
        from newstide.stages.importing import import_files

        checked = ImportOptions(**options)
        ensure_study(self.folder)
        return import_files(self._workspace, _paths(files), checked)

    def preview_import(self, *files: str | Path, **options: Any) -> "pl.DataFrame":
        """Say which column becomes what, and return the articles without storing them."""
        from newstide.stages.importing import preview_files

        is_study = (self.folder / SETTINGS_FILE).exists()
        language = self._workspace.settings.text.language if is_study else None
        return preview_files(_paths(files), ImportOptions(**options), language)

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
        """Take articles out and return them or, with `undo`, put the last ones back.

        `first` and `last` are --from and --to. The options are those of `import_files`.
        """
        from newstide.remove import Criteria, remove

        paths = _paths([files] if isinstance(files, str | Path) else files)
        criteria = Criteria(list(map(str, ids)), paths, where or {}, first, last)
        return remove(self._workspace, criteria, ImportOptions(**options), dry_run, undo, missing)

    def run(self, *files: str | Path, **options: Any) -> Path | None:
        """Import `files`, crawl any sources, and bring every stage up to date.

        Returns the site's entry page, or None while a paused crawl holds back the first fit.
        """
        checked, paths = ImportOptions(**options), [str(path.resolve()) for path in _paths(files)]
        if files:
            ensure_study(self.folder)
        return self._page("run", files=paths, options=checked)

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
        """Run the study's schedules, and Prefect's server and UI, until interrupted."""
        from newstide.collect import check_sources
        from newstide.flows.serving import serve

        check_sources(self._workspace)
        serve(self._workspace, port)

    def crawl(self) -> int:
        """Collect articles from the study's sources, and return how many are new."""
        from newstide.crawl.plan import checked_plan

        checked_plan(self._workspace)
        return int(self._launch("crawl"))

    def plan_crawl(self) -> "pl.DataFrame":
        """List what is left of each query, as `crawl --plan` does. It takes a few requests."""
        from newstide.collect import estimate_crawl

        return estimate_crawl(self._workspace)

    def fetch(self, retry: bool = False) -> dict[str, int]:
        """Get the articles' full texts, and return how many pages had each outcome."""
        from newstide.collect import fetch_texts
        from newstide.tasks.dask import shard_extractor

        workspace = self._workspace
        configure_prefect()  # a Dask cluster is reached through it
        return fetch_texts(workspace, shard_extractor(workspace), retry)

    def unfetched(self) -> "pl.DataFrame":
        """List the articles without text, and why, as `fetch --list` does."""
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
        """Serve the page on which topics are named, dropped and merged, until interrupted."""
        from newstide.curate.curator import Curator
        from newstide.curate.serving import serve_page

        serve_page(Curator(self.folder, self.build), port, browser)

    def check_page(
        self, subject: str | int, audit: int | None = None, port: int = 0, browser: bool = True
    ) -> None:
        """Serve the page that the `check` command opens, until interrupted."""
        from newstide.curate.check_page import CheckPage
        from newstide.curate.serving import serve_page

        serve_page(CheckPage(self._workspace, subject, audit), port, browser)

    def publish(
        self,
        to: str | None = None,
        *,
        dry_run: bool = False,
        rollback: bool = False,
        take_over: bool = False,
    ) -> str:
        """Upload the built site to S3, and return its address."""
        from newstide.stages.publish import publish

        return publish(self._workspace, to, dry_run, rollback, take_over).address

    def plan_publish(
        self, to: str | None = None, *, rollback: bool = False, take_over: bool = False
    ) -> "Changes":
        """Return the `uploads` and `removals` that `publish` would make."""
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
        """Sort a list of URLs, or else the study's articles, into seed-word categories.

        The options are the command's: `categories`, `classifier`, `labels`, `review`…
        """
        import polars as pl

        from newstide.labelling.job import LabelJob
        from newstide.labelling.lines import category_timeline
        from newstide.labelling.options import LabelOptions

        job = LabelJob(self.folder, LabelOptions.model_validate({"urls": urls, **options}))
        job.check()
        file = TableOutput(job.workspace, output, format, job.inputs)
        if output and (self.folder / SETTINGS_FILE).exists():
            # A list's pages have a workspace of their own, which knows nothing of these files.
            TableOutput(self._workspace, output, format)
        rows = launch("label", study=str(self.folder), options=job.options)
        return file.written(
            category_timeline(job) if timeline else pl.read_parquet(rows, glob=False)
        )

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
        """Return every matching article with its passage or, with `timeline`, their line."""
        from newstide.analysis.filters import ArticleFilter

        workspace, only = self._workspace, ArticleFilter.of(where, first, last)
        if by is not None and not timeline:
            raise NewstideError("--by splits a line, so it needs --timeline.")
        file = TableOutput(workspace, output, format)
        if timeline:
            from newstide.subjects.tables import query_timeline

            return file.written(query_timeline(workspace, query, by, only))
        from newstide.subjects.search import search

        return file.written(search(workspace, query, only))

    def to_check(self, subject: str | int, count: int = 20, audit: bool = False) -> "pl.DataFrame":
        """Return the articles to ask about next. An audit's draw is noted in checks.csv."""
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
        """Find similar articles. Options: `text`, `topic`, `random`, `seed`, `count`, `method`."""
        from newstide.recommend.recommend import recommend

        return recommend(self._workspace, article, **options)

    def tune(self, topics: Sequence[int] | None = None, **options: Any) -> "Tuning":
        """Try these numbers of topics, and recommend one. Options: `kind`, `seeds`, `plot`."""
        from newstide.tuning.tune import tune

        return tune(self._workspace, topics, **options)

    def compare(
        self, left: str = "current", right: str = "sklearn", topics: int | None = None
    ) -> "Comparison":
        from newstide.tuning.compare import compare

        return compare(self._workspace, left, right, topics)

    def robust(self, seeds: int = 2, topics: Sequence[int] | None = None) -> "pl.DataFrame":
        """Compare the topics with other fits, rebuild the site, and return `robustness`."""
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
        """Compare two groups or two times in one line or, with none named, in every line."""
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
        """Draw lines for print. The options are the command's: `by`, `smooth`, `width`…"""
        from newstide.analysis.filters import ArticleFilter
        from newstide.plot import plot
        from newstide.reports.plots.options import PlotOptions

        only = ArticleFilter.of(where, first, last)
        path = Path(output).expanduser() if output else None
        return plot(self._workspace, lines, only, PlotOptions.checked(**options), path)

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
        """Return one of the study's tables. `first` and `last` are --from and --to."""
        import polars as pl

        from newstide.analysis.filters import ArticleFilter
        from newstide.export import export

        workspace = self._workspace
        batches = export(workspace, table, with_text, by, ArticleFilter.of(where, first, last))
        return TableOutput(workspace, output, format).written(pl.concat(batches))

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

        workspace = self._workspace
        batches = export(workspace, table, with_text, by, ArticleFilter.of(where, first, last))
        if isinstance(output, str | Path):
            TableOutput(workspace, Path(output), format).write(batches)
        else:
            write_batches(
                batches, format_of(Path(str(getattr(output, "name", ""))), format), output
            )

    @property
    def _workspace(self) -> Workspace:
        """The study is opened anew each time, so that an edit to study.toml counts."""
        return Workspace(self.folder)

    def _page(self, flow: str, **parameters: Any) -> Path | None:
        page = self._launch(flow, **parameters)
        return Path(page) if page else None

    def _launch(self, flow: str, **parameters: Any) -> Any:
        return launch(flow, study=str(self._workspace.folder), **parameters)


def _paths(files: Iterable[str | Path]) -> list[Path]:
    # `Path.expanduser` would raise on a name such as Excel's "~$articles.xlsx".
    return [Path(expanduser(file)) for file in files]  # noqa: PTH111
