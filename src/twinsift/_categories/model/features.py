"""From counts of terms to the vectors that a classifier reads: TF-IDF weights or LDA topics."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import digamma
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from twinsift._arrays import F64
from twinsift._categories.model.prefix_ngrams import commonest_words
from twinsift._categories.model.settings import TOPIC_WORDS, TrainSettings
from twinsift._progress import stage

_TOPIC_TERMS = 10_000
_TOPIC_PASSES = 3
_TOPIC_ARTICLES = 20_000


@dataclass(frozen=True)
class Tfidf:
    idf: F64

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """As `TfidfTransformer(sublinear_tf=True)` gives them."""
        weighted = counts.astype(np.float64)
        weighted.data = (1 + np.log(weighted.data)) * self.idf[weighted.indices]
        return normalize(weighted, copy=False)


@dataclass(frozen=True)
class Topics:
    columns: NDArray[np.intp]
    """The terms that topics are made of."""
    components: F64
    """Shape (topics, columns), as `LatentDirichletAllocation.components_`."""
    words: NDArray[np.str_]
    """Shape (topics, at most 50): each topic's most telling words, best first."""

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        # The root lets an article's lesser topics count, and gives the vector unit length.
        shares = self._lda.transform(_damped(counts, self.columns))
        return sparse.csr_array(np.sqrt(shares))

    @functools.cached_property
    def _lda(self) -> LatentDirichletAllocation:
        return _lda_with(self.components)


Features: TypeAlias = Tfidf | Topics


def learn_features(
    texts: Sequence[str], terms: list[str], counts: sparse.csr_array, settings: TrainSettings
) -> Features:
    """`counts` holds the `terms` of `texts`, the most widespread first."""
    if settings.features == "tfidf":
        return Tfidf(TfidfTransformer().fit(counts).idf_.astype(np.float64))
    spread = np.bincount(counts.indices, minlength=len(terms))
    # Terms in a large share of the articles are stop words, in whatever language.
    telling = spread <= max(len(texts) * 0.4, 10, spread.min())
    columns = np.flatnonzero(telling)[:_TOPIC_TERMS]
    topics = settings.topics or int(np.clip(len(texts) // 16, 8, 100))
    components = _fit_topics(_damped(counts, columns), topics, settings.seed)
    words = np.array(commonest_words(texts, [terms[column] for column in columns]))
    return Topics(columns, components, words[_most_relevant_terms(components)])


def _most_relevant_terms(components: F64) -> NDArray[np.intp]:
    """Each topic's terms that are both frequent in it and seldom found in the others."""
    relevance = components / np.sqrt(components.sum(axis=0))
    return np.argsort(-relevance, axis=1, kind="stable")[:, :TOPIC_WORDS]


def _damped(counts: sparse.csr_array, columns: NDArray[np.intp]) -> sparse.csr_array:
    """Counts for LDA, in which a word that one article repeats cannot make a topic alone."""
    return counts[:, columns].astype(np.float64).sqrt().sorted_indices()


def _fit_topics(counts: sparse.csr_array, topics: int, seed: int) -> F64:
    sample = counts[np.random.default_rng(seed).permutation(counts.shape[0])[:_TOPIC_ARTICLES]]
    with stage("Finding topics", _TOPIC_PASSES) as advance:
        lda = _lda_with(_clustered(sample, topics, seed))
        lda.set_params(total_samples=sample.shape[0], batch_size=sample.shape[0])
        for _ in range(_TOPIC_PASSES):
            lda.partial_fit(sample)
            advance(1)
    components: F64 = lda.components_
    return components


def _clustered(counts: sparse.csr_array, topics: int, seed: int) -> F64:
    """Topics to start from: the term counts of clusters of articles.

    Three passes from here give far better topics than fifteen from a random start.
    """
    weights = TfidfTransformer().fit_transform(counts)
    axes, lengths, _ = randomized_svd(weights, min(100, *counts.shape), n_iter=2, random_state=seed)
    points = normalize(axes * lengths).round(6)
    distinct = len(np.unique(points, axis=0))
    clusters = KMeans(min(topics, distinct), random_state=seed).fit_predict(points)
    members = np.ones(len(clusters)), (clusters, np.arange(len(clusters)))
    totals: F64 = (sparse.csr_array(members) @ counts).toarray()
    return totals + 0.3


def _lda_with(components: F64) -> LatentDirichletAllocation:
    """An estimator whose topics are these. scikit-learn has no argument for that."""
    lda = LatentDirichletAllocation(
        len(components),
        doc_topic_prior=0.2,
        topic_word_prior=0.05,
        learning_decay=0,
        mean_change_tol=0.01,
        random_state=0,
    )
    lda.partial_fit(np.ones((1, components.shape[1])))
    lda.components_ = components
    totals = components.sum(axis=1, keepdims=True)
    lda.exp_dirichlet_component_ = np.exp(digamma(components) - digamma(totals))
    return lda
