"""Long texts are modelled in passages, and summed back to their articles."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.reports.current import current_scores
from newstide.stages.score import Scorer
from newstide.text.passages import split
from newstide.workspace.best_passages import best_passages
from newstide.workspace.folder import Workspace
from support.corpus import THEMES, text_about
from support.studies import SETTINGS, build_study, new_study, topic_of

GREETING = "I congratulate you, Sir, on your election."
rng = np.random.default_rng(0)
PLANS = rng.choice(list(THEMES), (24, 6))
SPEECHES = pl.DataFrame(
    {
        "id": f"s{number:02}",
        "date": date(2000 + number, 1, 1),
        "text": f"{GREETING} " + "\n".join(text_about(theme, rng, 600) for theme in plan),
    }
    for number, plan in enumerate(PLANS)
)


@pytest.fixture(scope="module")
def speeches(tmp_path_factory):
    return build_study(tmp_path_factory.mktemp("speeches"), SPEECHES, "[model]\ntopics = 6")


def scores_and_columns(study):
    scores = current_scores(Workspace(study.folder))
    ids = scores.model.topics["topic"].to_list()
    return scores, {theme: ids.index(topic_of(study, theme)) for theme in THEMES}


def test_a_speech_has_each_subject_in_the_share_that_it_gave_to_it(speeches):
    scores, columns = scores_and_columns(speeches)
    assert scores.model.facts["texts"] > 5 * len(SPEECHES)
    shares = np.array([(theme == PLANS).mean(1) for theme in THEMES]).T
    assert scores.weights.toarray()[:, list(columns.values())] == pytest.approx(shares, abs=0.1)
    assert speeches.export("timeline")["total"].max() == 1


def test_a_new_text_is_scored_as_the_same_stored_one_was(speeches):
    scores, _ = scores_and_columns(speeches)
    weights = Scorer(scores.model)(["", *SPEECHES["text"][:3]]).weights
    assert weights[0].nnz == 0
    assert weights[1:].toarray() == pytest.approx(scores.weights[:3].toarray(), abs=1e-5)


def test_a_speech_on_many_known_subjects_is_explained_as_well_as_one_on_one(speeches):
    scores, _ = scores_and_columns(speeches)
    single = Scorer(scores.model)([text_about("sport", np.random.default_rng(1), 2400)])
    assert scores.explained.min() > 0.8 * single.explained[0]


def test_the_best_passage_is_on_the_topic(speeches):
    scores, columns = scores_and_columns(speeches)
    themes = PLANS[:, 3]
    wanted = scores.model.topics[[columns[theme] for theme in themes]].with_row_index("row")
    for theme, passage in zip(themes, best_passages(scores, wanted), strict=True):
        said = passage.lower().replace(".", " ").split()
        uses = {name: sum(map(said.count, words.split())) for name, words in THEMES.items()}
        assert max(uses, key=uses.get) == theme
        assert passage[0].isupper()


def test_an_untitled_speech_is_listed_by_its_best_passage(speeches):
    assert speeches.headlines(3)["title"].str.contains("congratulate").mean() < 0.3


def test_short_articles_and_the_setting_keep_texts_whole(built, tmp_path):
    whole = build_study(tmp_path / "whole", SPEECHES, f"{SETTINGS}[text]\npassages = false")
    for study in (built, whole):
        facts = current_scores(Workspace(study.folder)).model.facts
        assert facts["texts"] == facts["articles"]


@pytest.mark.parametrize("value", ["0", "true", '"400"', "2.5"])
def test_another_setting_is_refused(tmp_path, value):
    with pytest.raises(NewstideError, match='"auto", false, or a number'):
        new_study(tmp_path, f"[text]\npassages = {value}").status()


@given(st.text(alphabet="ab .\n。中A", max_size=200), st.integers(1, 12))
def test_passages_hold_the_whole_text_once(text, parts):
    passages = split(text, parts)
    assert (len(passages), "".join(passages)) == (parts, text)


def test_a_cut_falls_after_a_paragraph_or_else_a_sentence():
    assert split("One two three four.\nFive. Six seven eight nine ten.", 2)[0].endswith("four.\n")
    assert split("We all thank Mr. Smith. He was so kind.", 2)[1] == "He was so kind."
