"""A study, from Python."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from newstide.files.options import ImportOptions
from newstide.flows.launch import launch
from newstide.labelling.options import LabelOptions
from newstide.workspace.folder import Workspace
from newstide.workspace.templates import create_study, ensure_study

if TYPE_CHECKING:
    import polars as pl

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

    @classmethod
    def init(cls, folder: str | Path, template: str = "blank") -> Self:
        study = cls(folder)
        create_study(study.folder, template)
        return study

    def import_files(self, *files: str | Path, **options: Any) -> int:
        """Returns how many articles are new.

        The options are `columns` ({"text": "Story"}), `encoding`, `date_format` and `on_conflict`.
        """
        from newstide.stages.importing import import_files

        return import_files(self._workspace, list(map(Path, files)), ImportOptions(**options))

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

    def backfill(self, first: date, last: date) -> Path | None:
        return self._page("backfill", first=first, last=last)

    def rerun(self, stage: str | None = None) -> Path | None:
        return self._page("rerun", stage=stage)

    def crawl(self) -> int:
        """Returns how many articles are new."""
        return int(self._launch("crawl"))

    def fetch(self, retry: bool = False) -> dict[str, int]:
        """Returns how many pages had each outcome."""
        from newstide.stages.fetch import fetch

        return fetch(self._workspace, retry=retry)

    def status(self) -> str:
        from newstide.reports.status import status

        return status(self._workspace)

    def fit(self, restore: bool = False) -> Path:
        """Fit again, or go back to the previous model, and rebuild the site."""
        if not restore:
            return Path(self._launch("fit"))
        from newstide.reports import current as updating

        updating.restore(self._workspace)
        return self.build()

    def build(self) -> Path:
        from newstide.reports.current import update_site

        return update_site(self._workspace)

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

    def label(self, urls: str | Path | None = None, **options: Any) -> "pl.DataFrame":
        """The options are the command's: `categories`, `classifier`, `labels`, `review`…"""
        import polars as pl

        chosen = LabelOptions.model_validate({"urls": urls, **options})
        return pl.read_parquet(launch("label", study=str(self.folder), options=chosen), glob=False)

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

    def export(self, table: str, with_text: bool = False, by: str | None = None) -> "pl.DataFrame":
        from newstide.reports.exports import export

        return export(self._workspace, table, with_text, by)

    @property
    def _workspace(self) -> Workspace:
        """Opened anew each time, so that an edit to study.toml counts."""
        return Workspace(self.folder)

    def _page(self, flow: str, **parameters: Any) -> Path | None:
        page = self._launch(flow, **parameters)
        return Path(page) if page else None

    def _launch(self, flow: str, **parameters: Any) -> Any:
        return launch(flow, study=str(self._workspace.folder), **parameters)
