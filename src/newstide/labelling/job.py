"""One run of `newstide label`: its inputs, and where its files go."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from newstide.errors import NewstideError
from newstide.files.articles import articles_of
from newstide.files.options import ImportOptions
from newstide.files.tables import Table, name_columns
from newstide.labelling import user_labels
from newstide.labelling.categories import read_categories
from newstide.labelling.classifier_files import SavedClassifier, read_classifier
from newstide.labelling.options import FOLDER, OTHER, LabelOptions
from newstide.labelling.url_lists import UrlList, read_url_list
from newstide.settings import schema
from newstide.settings.reading import read_toml
from newstide.settings.schema import FetchSettings
from newstide.stages.importing import store_incoming
from newstide.stores.articles import digest
from newstide.stores.files import claim, write_atomically
from newstide.workspace.folder import SETTINGS_FILE, Workspace


@dataclass(frozen=True)
class LabelJob:
    study: Path  # with a list, this folder need not be a study
    options: LabelOptions

    @cached_property
    def settings(self) -> schema.Settings:
        if not self.options.urls:
            return self.workspace.settings
        path = self.study / SETTINGS_FILE
        return (
            read_toml(path, schema.Settings, schema.FORMAT) if path.exists() else schema.Settings()
        )

    @cached_property
    def folder(self) -> Path:
        folder = claim(self.study / FOLDER)
        if self.options.urls:
            folder /= self.options.urls.stem.lstrip(".") or "list"
            folder.mkdir(exist_ok=True)
        return folder

    @cached_property
    def workspace(self) -> Workspace:
        """Open the study, or for a list a separate study that holds only its fetched pages."""
        if not self.options.urls:
            if not (self.study / SETTINGS_FILE).exists():
                raise NewstideError(
                    f"{self.study} is not a study. Name a list, as in `newstide label urls.csv`, "
                    "or a study, with --study DIR."
                )
            return Workspace(self.study)
        given = self.settings.fetch.model_dump()
        given["allow_hosts"] += self.options.allow_hosts
        try:
            fetching = FetchSettings(**given).model_dump(exclude_defaults=True)
        except ValidationError:
            raise NewstideError("Give --allow-host a host, such as 127.0.0.1:8000.") from None
        (pages := self.folder / "pages").mkdir(exist_ok=True)
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in fetching.items())
        write_atomically(
            pages / SETTINGS_FILE, f"# Written by each run.\n[fetch]\n{lines}".encode()
        )
        return Workspace(pages)

    @cached_property
    def listed(self) -> UrlList | None:
        """The list of addresses, or None if a study's own articles are labelled."""
        options = self.options
        if options.urls is None:
            return None
        return read_url_list(options.urls, options.columns, options.encoding)

    @cached_property
    def saved(self) -> SavedClassifier | None:
        """The classifier that --classifier names, or None if one is to be trained."""
        return read_classifier(self.options.classifier) if self.options.classifier else None

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        if self.saved:
            return dict(self.saved.parameters["categories"])
        return read_categories(self.categories_file)

    @property
    def categories_file(self) -> Path:
        return self.options.categories or (self.study / self.settings.label.categories).resolve()

    @property
    def classes(self) -> list[str]:
        return [*self.categories, OTHER]

    @property
    def review_file(self) -> Path:
        return self.folder / "review.csv"

    @cached_property
    def filed_labels(self) -> pl.DataFrame:
        """Read the rows of the review file and of each --labels file, checked or not."""
        options, column = self.options, self.options.columns.get("label")
        tables = [
            user_labels.labels_in_file(path, self.classes, column, options.encoding)
            for path in options.labels
        ]
        if self.review_file.exists() and self.review_file not in options.labels:
            tables.append(user_labels.labels_in_file(self.review_file, self.classes))
        return pl.concat([user_labels.SCHEMA.to_frame(), *tables])

    @property
    def inputs(self) -> list[Path | None]:
        options = self.options
        return [
            options.urls,
            options.classifier,
            self.categories_file,
            self.review_file,
            self.study / SETTINGS_FILE,
            *options.labels,
        ]

    def check(self) -> None:
        """Read all the inputs, so that a mistake is reported before any page is fetched."""
        options = self.options
        if options.categories and options.classifier:
            raise NewstideError(
                "Give --categories to train a classifier, or --classifier to apply one; not both."
            )
        _ = self.listed, self.settings, self.categories, self.workspace, self.filed_labels
        if column := options.columns.get("label"):
            # Any one file may lack the column, so a misspelt name shows only across them all.
            tables = [
                user_labels.read_label_file(path, options.encoding) for path in options.labels
            ]
            tables += [self.listed.table] if self.listed else []
            if headers := [header for table in tables for header in table.rows.columns]:
                name_columns(headers, {}, {"label": column})


def page_ids(urls: pl.Series) -> pl.Series:
    return pl.Series("page", [url and digest(url) for url in urls], pl.String)


def import_list(job: LabelJob) -> int:
    """Store the addresses that the fetch stage should visit. Returns how many are new."""
    if not job.listed:
        return 0
    urls = job.listed.field("url").filter(job.listed.field("text").is_null())
    urls = urls.drop_nulls().unique(maintain_order=True)
    if urls.is_empty():
        return 0
    table = Table(pl.DataFrame({"id": page_ids(urls), "url": urls}), urls.to_list())
    return store_incoming(job.workspace, {"list": articles_of(table, "", ImportOptions())}, "skip")
