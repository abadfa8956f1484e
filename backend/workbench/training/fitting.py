"""Fitting a metric's weights by ridge regression, and the folds that keep its scores honest."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from backend.analysis.statistics import Array
from backend.workbench.training.features import ALIGNMENT, Features
from backend.workbench.training.metric import Metric, term_vectorizer

_SYNTHETIC_PENALTY = 10
_PENALTIES = (1, 3, 10)
_INNER_FOLDS = 3
# The spread of each plain number beside the vectors, which have unit length.
_PLAIN_SPREAD = 0.1


def folds_of(groups: pd.Series, count: int, seed: int) -> Array:
    """Each row's fold. A group lies in one fold."""
    codes, names = pd.factorize(groups, sort=True)
    return np.asarray((np.random.default_rng(seed).permutation(len(names)) % count)[codes])


def fit_alignment(blank: Metric, features: Features, targets: Array) -> Metric:
    """The metric with weights for the alignment alone."""
    intercept, weights = _ridge(
        sparse.csr_array((len(targets), 0)), features.alignment, 1, targets, _SYNTHETIC_PENALTY
    )
    alignment = dict(zip(ALIGNMENT, weights.tolist(), strict=True))
    return blank.model_copy(update={"intercept": intercept, "alignment": alignment})


def fit_ratings(blank: Metric, features: Features, targets: Array, groups: pd.Series) -> Metric:
    """The metric with weights for every feature. Its penalty is chosen on held-out groups."""
    folds = folds_of(groups, _INNER_FOLDS, 0)

    def error(penalty: float) -> float:
        total = 0.0
        for held in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
            trial = _fit(blank, features.rows(~held), targets[~held], penalty)
            total += ((trial.predict(features.rows(held)) - targets[held]) ** 2).sum()
        return total

    return _fit(blank, features, targets, min(_PENALTIES, key=error))


def _fit(blank: Metric, features: Features, targets: Array, penalty: float) -> Metric:
    vectorizer, terms = term_vectorizer(), sparse.csr_array((len(targets), 0))
    with suppress(ValueError):  # No two texts share a word.
        terms = vectorizer.fit_transform(features.outputs)
    vectors = sparse.hstack([terms, sparse.csr_array(features.embedding)])
    plain = np.column_stack([features.log_length, features.columns, features.alignment])
    intercept, weights = _ridge(vectors, plain, _PLAIN_SPREAD, targets, penalty)
    ends = np.cumsum([terms.shape[1], features.embedding.shape[1], 1, len(blank.columns)])
    of_terms, embedding, (length,), columns, alignment = (
        part.tolist() for part in np.split(weights, ends)
    )
    fitted = {
        "intercept": intercept,
        "log_length": length,
        "columns": dict(zip(blank.columns, columns, strict=True)),
        "embedding": tuple(embedding),
        "alignment": dict(zip(ALIGNMENT, alignment, strict=False)),
    }
    if of_terms:
        values = zip(vectorizer.idf_.tolist(), of_terms, strict=True)
        fitted["terms"] = dict(zip(vectorizer.get_feature_names_out(), values, strict=True))
    return blank.model_copy(update=fitted)


def _ridge(
    vectors: sparse.sparray, plain: Array, spread: float, targets: Array, penalty: float
) -> tuple[float, Array]:
    """The intercept and the weights of both parts. Plain numbers are scaled only to fit."""
    from sklearn.linear_model import Ridge  # Slow to import.
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(plain)
    matrix = sparse.hstack([vectors, sparse.csr_array(spread * scaler.transform(plain))]).tocsr()
    ridge = Ridge(penalty, tol=1e-8).fit(matrix, targets)
    of_vectors, of_plain = np.split(ridge.coef_, [vectors.shape[1]])
    of_plain = of_plain * spread / scaler.scale_
    return float(ridge.intercept_ - of_plain @ scaler.mean_), np.concatenate([of_vectors, of_plain])
