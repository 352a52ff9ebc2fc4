"""A study at a glance, as a notebook shows it. This scores nothing and takes no lock."""

from html import escape

import polars as pl

from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.reports.exports import topics_table
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model

_TOPICS, _TERMS = 10, 6


def summary_html(folder: str) -> str:
    """A fault in the study is shown in place of the summary, and not raised."""
    try:
        body = _summary(Workspace(folder))
    except NewstideError as error:
        body = f"<p>{_text(error)}</p>"
    # Jupyter would set the text between two dollar signs as a formula.
    return f'<div class="mathjax_ignore tex2jax_ignore">{body}</div>'


def _summary(workspace: Workspace) -> str:
    settings, articles = workspace.settings, workspace.articles.read()
    first, last = articles.select(pl.min("date"), last=pl.max("date")).row(0)
    facts = {
        "Folder": workspace.folder,
        "Articles": f"{len(articles):,}" + (f", dated {first} to {last}" if first else ""),
        "Model": "none yet; run() fits one",
        "Timeline": workspace.period and f"by {workspace.period}",
        "Subjects": ", ".join(settings.subjects),
        "Site": workspace.page.exists() and workspace.page,
    }
    listed = ""
    if workspace.state.model:
        fit = current_model(workspace).facts
        kept = topics_table(workspace).filter("keep", pl.col("merge_into").is_null())
        facts["Model"] = f"{counted(fit['topics'], 'topic')} by {fit['kind']}, {len(kept):,} kept"
        rows = kept.head(_TOPICS).select("topic", "name", pl.col("terms").list.head(_TERMS))
        listed = _table(
            _row("th", "Topic", "Name", "Terms"),
            *(_row("td", topic, name, ", ".join(terms)) for topic, name, terms in rows.rows()),
        )
        if len(kept) > _TOPICS:
            listed += f"<p>topics() lists these and {len(kept) - _TOPICS:,} more.</p>"
    return "".join(
        [
            f"<h3>{_text(settings.title)}</h3>",
            f"<p>{_text(settings.description)}</p>" if settings.description else "",
            _table(*(_row("td", name, value) for name, value in facts.items() if value)),
            listed,
        ]
    )


def _table(*rows: str) -> str:
    return f"<table>{''.join(rows)}</table>"


def _row(tag: str, *cells: object) -> str:
    marked = (f'<{tag} style="text-align:left">{_text(cell)}</{tag}>' for cell in cells)
    return f"<tr>{''.join(marked)}</tr>"


def _text(value: object) -> str:
    return f'<span dir="auto">{escape(str(value))}</span>'
