import pickle
import zipfile
from datetime import date

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from newstide.errors import NewstideError
from newstide.labelling import classifier_files
from newstide.labelling.cluster_votes import is_separate_subject, margins
from newstide.labelling.mixtures import Corpus
from newstide.labelling.sampling import accuracy
from newstide.labelling.seed_classifier import SeedClassifier
from newstide.labelling.seeds import inverse_frequency, read_seeds, with_seed_columns
from newstide.labelling.self_training import NEVER, fit_ridge
from newstide.text.languages import load_lexicon
from newstide.text.tokens import tokenise
from support.corpus import THEMES, articles

SEEDS = {"health": ["vaccine"], "aviation": ["pilot"], "finance": ["bond"], "courts": ["jury"]}


def sample(themes, each=80, seed=0):
    """Only a third of the texts keep their seed, so the rest must be learnt."""
    table = articles([(date(2001, 1, 1), theme) for theme in themes for _ in range(each)], seed)
    texts = table["text"].str.to_lowercase()
    bare = texts.str.replace_all("vaccine|pilot|bond|jury", "")
    return [(bare if n % 3 else texts)[n] for n in range(len(table))], table["section"].to_numpy()


@pytest.fixture(scope="module")
def fitted():
    return SeedClassifier(SEEDS).fit(sample(SEEDS)[0])


def test_texts_without_a_seed_are_learnt(fitted):
    texts, truth = sample(SEEDS, seed=1)
    assert (fitted.predict(texts) == truth).all()
    assert set(fitted.related_words_["health"][:9]) == set(THEMES["health"].split()) - {"vaccine"}


def test_probabilities_and_words_bear_out_the_answer(fitted):
    texts, truth = sample(SEEDS, each=5, seed=1)
    probabilities = fitted.predict_proba(texts)
    assert list(fitted.classes_) == [*SEEDS, "other"]
    assert probabilities.sum(1) == pytest.approx(1)
    assert (fitted.classes_[probabilities.argmax(1)] == truth).all()
    for words, text, theme in zip(fitted.explain(texts), texts, truth, strict=True):
        assert len(set(words)) == 5
        assert all(word in text and word in THEMES[theme] for word in words)


@pytest.mark.slow
@pytest.mark.parametrize("each", [4, 10, 80])
@pytest.mark.parametrize("categories", [1, 2, 4])
def test_subjects_without_seeds_are_other(each, categories):
    seeds = dict(list(SEEDS.items())[:categories])
    texts, truth = sample([*seeds, "sport", "weather"], each)
    expected = np.where(np.isin(truth, list(seeds)), truth, "other")
    assert (SeedClassifier(seeds).fit_predict(texts) == expected).mean() >= 0.95


def test_a_large_corpus_is_learnt_in_part_from_a_sample(monkeypatch):
    monkeypatch.setattr("newstide.labelling.training._MOST_FOR_BASIS", 150)
    monkeypatch.setattr("newstide.labelling.cluster_votes._MOST_CLUSTERED", 100)
    texts, truth = sample([*SEEDS, "sport"])
    expected = np.where(truth == "sport", "other", truth)
    assert (SeedClassifier(SEEDS).fit_predict(texts) == expected).mean() >= 0.95


@pytest.mark.parametrize("density", [0, 0.3])
def test_seed_columns_and_their_idf_agree_with_scipy(density):
    terms, seeds = (sparse.random(40, n, density, "csr", np.float32, 0) for n in (9, 3))
    counts = with_seed_columns(terms, seeds)
    np.testing.assert_array_equal(counts.toarray(), sparse.hstack([terms, seeds]).toarray())
    assert inverse_frequency(counts) == pytest.approx(np.log(41 / (1 + counts.getnnz(0))) + 1)


def test_a_new_subject_and_an_empty_text_are_other(fitted):
    assert set(fitted.predict([*sample(["sport"], 10)[0], "", "the and of"])) == {"other"}
    assert fitted.predict([]).shape == (0,)


def test_other_can_be_switched_off():
    texts, _ = sample([*SEEDS, "sport"])
    model = SeedClassifier(SEEDS, other=False)
    assert set(model.fit_predict(texts)) == set(model.classes_) == set(SEEDS)
    assert model.predict_proba(texts).sum(1) == pytest.approx(1)


def test_a_name_alone_is_a_seed():
    texts, truth = sample(["health", "courts"])
    found = SeedClassifier({"Vaccines": [], "jury_trials": ["jury"]}).fit_predict(texts)
    assert ((found == "Vaccines") == (truth == "health")).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "text", "count"),
    [
        ("margin call", "Margin calls came. A margin of error, a call. The margin. Call me", 1),
        ("margin call", "The margin was thin", 0),
        ("margin call", "The margin of calls grew", 0),
        ("war on terror", "The War on Terror, and a war of terror", 1),
        ("same-sex", "same sex couples and same-sex marriage", 2),
        ("health care", "health care, healthcare and health-care", 3),
        ("Exchanges", "an exchange", 1),
        ("art", "a party started", 0),
        ("the", "the end", 0),
    ],
)
def test_how_seeds_match(seed, text, count):
    seeds = read_seeds({"zz": [seed]}, lexicon := load_lexicon())
    assert seeds.count([text], tokenise([[text]], lexicon))[0, 0] == count


def test_missing_seeds_are_reported():
    texts, truth = sample(["health", "courts"], 200)
    model = SeedClassifier({"health": ["vaccine", "zebra"], "courts": ["jury"], "opera": []})
    with pytest.warns(UserWarning, match="zebra|opera"):
        assert (model.fit_predict(texts) == truth).all()
    assert model.missing_seeds_ == {"health": ["zebra"], "opera": ["opera"]}
    with pytest.raises(ValueError, match="None of the seeds occurs"):
        SeedClassifier({"opera": []}).fit(texts)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:No text has")
@pytest.mark.parametrize("each", [10, 80])
def test_labels_teach_what_the_seeds_do_not(each):
    texts, truth = sample([*SEEDS, "sport"], each)
    model = SeedClassifier(SEEDS | {"sport": []})
    assert "sport" not in model.fit_predict(texts)
    labels = [None] * (len(texts) - 3) + ["sport"] * 3
    assert (model.fit(texts, labels).predict(texts) == truth).all()
    with pytest.raises(ValueError, match="'sprot' is not one of"):
        model.fit(texts, [*labels[1:], "sprot"])


def test_row_order_and_repeats_change_nothing(fitted):
    texts, _ = sample(SEEDS)
    again = clone(fitted).fit(texts[::-1] + texts[:50])
    assert np.array_equal(again.predict_proba(texts), fitted.predict_proba(texts))


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ({}, "no categories"),
        ({"/": []}, "no seeds"),
        ({"art": "painting"}, "must be a list"),
        ({"Other": []}, "kept for what fits no category"),
        ({"Art": [], "art": []}, "one name"),
    ],
)
def test_faulty_categories_are_refused(categories, message):
    with pytest.raises(ValueError, match=message):
        SeedClassifier(categories).fit(["some painting"])


def test_predict_needs_a_fit():
    with pytest.raises(NotFittedError):
        SeedClassifier(SEEDS).predict(["a pilot"])


def test_a_saved_classifier_gives_the_same_answers(fitted, tmp_path):
    texts, _ = sample([*SEEDS, "sport"], 5, seed=2)
    fitted.save(path := tmp_path / "saved.npz")
    for copy in (SeedClassifier.load(path), pickle.loads(pickle.dumps(fitted))):
        assert np.array_equal(copy.predict_proba(texts), fitted.predict_proba(texts))
        assert copy.related_words_ == fitted.related_words_
    with np.load(path, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("fiu")


def test_a_seed_from_numpy_is_saved(tmp_path):
    SeedClassifier(SEEDS, random_state=np.int64(3)).fit(sample(SEEDS, 6)[0]).save(tmp_path / "a")
    assert SeedClassifier.load(tmp_path / "a").random_state == 3


def test_a_damaged_or_newer_classifier_is_refused(fitted, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(classifier_files, "FORMAT", 99)
        fitted.save(path := tmp_path / "saved.npz")
    with pytest.raises(NewstideError, match="format version 99"):
        SeedClassifier.load(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(NewstideError, match="damaged"):
        SeedClassifier.load(path)
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(NewstideError, match="not a newstide classifier"):
        SeedClassifier.load(path)


def test_ridge_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, labels, counts = rng.random((90, 7)), rng.integers(-1, 3, 90), rng.integers(1, 5, 90)
    rows = labels >= 0
    slow = Ridge(alpha=0.2)
    slow.fit(features[rows], np.eye(3)[labels[rows]], sample_weight=counts[rows])
    fast = fit_ridge(features, labels, counts, 3, 0.2)
    assert fast.scores(features) == pytest.approx(slow.predict(features), abs=1e-5)


def test_a_ridge_with_no_labelled_row_rules_out_every_class():
    features = np.ones((2, 7), np.float32)
    model = fit_ridge(features, np.array([-1, -1]), np.ones(2), 3, 0.2)
    assert model.scores(features).tolist() == [[NEVER] * 3] * 2


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_margins_are_what_sorting_gives(classes):
    scores = np.random.default_rng(0).integers(-3, 4, (60, classes)).astype(np.float32)
    ordered = np.sort(scores, axis=1)
    np.testing.assert_array_equal(margins(scores), ordered[:, -1] - ordered[:, -2])


def test_accuracy_has_wilsons_interval():
    found = accuracy(list("aaaaabbbbb"), list("aaaaabbbaa"), ["a", "b"])
    assert (found.right, found.checked, found.confusion) == (8, 10, [[5, 0], [2, 3]])
    assert (found.low, found.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def made_up_texts(subjects, each=50):
    """Each subject is a list of ranges of word numbers. Half of a text's words are common ones."""
    rng = np.random.default_rng(0)
    pools = [np.concatenate(ranges) for ranges in subjects for _ in range(each)]
    numbers = [[*rng.choice(pool, 60), *rng.integers(5000, 5200, 60)] for pool in pools]
    return [" ".join(map(made_up_word, text)) for text in numbers]


def made_up_word(number):
    return "zo" + "".join("bdfgklmnpr"[int(digit)] + "u" for digit in str(number))


@pytest.mark.filterwarnings("ignore:No text has")
def test_among_many_categories_a_subject_that_shares_words_with_one_is_other():
    subjects = [[range(100 * n, 100 * n + 40)] for n in range(8)]
    seeds = {made_up_word(100 * n): [made_up_word(100 * n + 1)] for n in range(8)}
    close = [range(900, 932), range(10, 18)]
    found = SeedClassifier(seeds).fit_predict(made_up_texts([*subjects, close]))
    assert found.tolist() == np.repeat([*seeds, "other"], 50).tolist()


@pytest.mark.parametrize(("seed_rate", "separate"), [(0.1, True), (0.4, False)])
def test_beside_few_categories_a_group_that_often_uses_their_seeds_is_no_subject(
    seed_rate, separate
):
    members = np.eye(3, dtype=np.float32).repeat(100, axis=0)
    corpus = Corpus(sparse.csr_matrix(members.repeat(64, axis=1) / 8))
    seed_scores = members @ np.array([[1, 0], [0, 1], [seed_rate, 0]], np.float32)
    assert is_separate_subject(corpus, members, seed_scores) == separate
