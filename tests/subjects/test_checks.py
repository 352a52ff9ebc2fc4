"""checks.csv, as people and spreadsheets save it."""

import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.subjects.checks import Checks
from newstide.workspace.folder import Workspace
from support.studies import new_study

ARTICLES = pl.DataFrame(
    {"id": ["007", "1234567890123456789", "12", "-x"], "title": ["A", "B", "C", "=D"]}
)


def checks(folder, *rows):
    new_study(folder)
    lines = ["subject,id,answer,title,weight,drawn_from", *rows]
    (folder / "checks.csv").write_text("\n".join(lines))
    return Checks(Workspace(folder), ARTICLES)


def test_an_audit_goes_on_after_a_spreadsheet_has_rewritten_its_ids(tmp_path):
    saved = checks(tmp_path, "s,7,,A,4,4", "s,1.23457E+18,,B,4,4")
    saved.answer("s", {"007": True, "1234567890123456789": False}, dict(ARTICLES.rows()))
    assert saved.of("s").audit.select("row", "answer").rows() == [(0, True), (1, False)]
    assert len(saved.table) == 2


def test_a_removed_articles_answer_does_not_pass_to_another_of_its_title(tmp_path):
    answers = checks(tmp_path, "s,13,yes,C,,").of("s")
    assert (len(answers.training), answers.unknown) == (0, 1)


def test_a_skip_withdraws_an_answer_and_confirms_none(tmp_path):
    saved = checks(tmp_path, "s,12,yes,C,,", "s,12,skip,C,,", "s,'-x,skip,,,", "s,'-x,no,,,")
    assert saved.of("s").latest.select("row", "answer", "times").rows() == [(3, False, 1)]


@pytest.mark.parametrize("weight", ["", "NaN", '"1,193"', "0"])
def test_an_audits_row_with_a_spoilt_weight_is_refused(tmp_path, weight):
    with pytest.raises(NewstideError, match="line 2: `weight`"):
        checks(tmp_path, f"s,12,yes,C,{weight},4")
