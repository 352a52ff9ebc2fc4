"""The four estimators on one corpus, each beside its peer and in a process of its own."""

import warnings
from pathlib import Path

import labelling
import lda
import numpy as np
import polars as pl
from corpora import CORPORA
from harness import Figures, clock, isolated, read_texts, show
from scipy import sparse
from tfidf_nmf import relative_error

import newstide

TERMS, TOPICS, LDA_TOPICS = 100_000, 100, 25

warnings.filterwarnings("ignore", module="sklearn|tomotopy")


def _texts(folder: Path) -> list[str]:
    return read_texts(folder, "articles-*")


def _vectorizer(own: bool, folder: Path) -> Figures:
    from sklearn.feature_extraction.text import TfidfVectorizer

    from newstide.text.languages import load_lexicon

    texts, language = _texts(folder), CORPORA[folder.name].language
    shape = {"ngram_range": (1, 2), "max_features": TERMS}
    if not own:
        stop_words = load_lexicon(language, lemmas=False).stop_words
        peer = TfidfVectorizer(stop_words=stop_words, sublinear_tf=True, dtype=np.float32, **shape)
        with clock() as figures:
            peer.fit_transform(texts)
        return figures
    vectorizer = newstide.Vectorizer(language=language, **shape)
    vectorizer.fit_transform(texts[:20])  # loads the kernels and the lemmas
    with clock() as figures:
        X = vectorizer.fit_transform(texts)
    sparse.save_npz(folder / "tfidf.npz", X, compressed=False)
    terms = vectorizer.get_feature_names_out()[np.argsort(-X.getnnz(0), kind="stable")]
    del X
    vectorizer.set_params(use_idf=False, sublinear_tf=False, norm=None)
    sparse.save_npz(folder / "counts.npz", vectorizer.transform(texts), compressed=False)
    pl.DataFrame({"term": terms.tolist()}).write_parquet(folder / "terms.parquet")
    return figures


def _nmf(own: bool, folder: Path) -> Figures:
    from sklearn.decomposition import NMF

    X, estimator = sparse.load_npz(folder / "tfidf.npz"), newstide.NMF if own else NMF
    estimator(8, random_state=0).fit(X[:50])
    model = estimator(TOPICS, random_state=0)
    with clock() as figures:
        W = model.fit_transform(X)
    return figures | {"error": relative_error(X, W, model.components_)}


def _lda(own: bool, folder: Path) -> Figures:
    fit = lda.newstide if own else lda.tomotopy
    return fit(sparse.load_npz(folder / "counts.npz"), LDA_TOPICS)[0]


def _seed_classifier(own: bool, folder: Path) -> Figures:
    """For time alone: the seeds are any common words."""
    terms = pl.read_parquet(folder / "terms.parquet")["term"]
    words = terms.filter(terms.str.contains(r"^\p{L}+$"))[300:315].to_list()
    texts, categories = (
        _texts(folder),
        {words[at]: words[at + 1 : at + 3] for at in range(0, 15, 3)},
    )
    classifier = newstide.SeedClassifier(categories, language=CORPORA[folder.name].language)
    newstide.Vectorizer(language=classifier.language).fit(texts[:20])
    with clock() as figures:
        classifier.fit_predict(texts) if own else labelling.scikit_learn(texts, categories)
    return figures


def estimators(name: str, folder: Path, patience: float) -> None:
    for estimator, peer, work in [
        ("Vectorizer", "scikit-learn", _vectorizer),
        ("NMF", "scikit-learn", _nmf),
        ("LDA", "tomotopy", _lda),
        ("SeedClassifier", "scikit-learn", _seed_classifier),
    ]:
        show(name, estimator, own := isolated(work, True, folder))
        if not patience:
            continue
        try:
            theirs = isolated(work, False, folder, patience=patience)
        except TimeoutError:
            print(f"{name:10}{'  ' + peer:38}not done in {patience:.0f} s", flush=True)
        else:
            show(name, f"  {peer}", theirs | {"times_ours": theirs["seconds"] / own["seconds"]})
