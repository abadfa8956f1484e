"""Fitting one model for each fold and one on everything, from the same samples."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from extraction.readers.builtin.weights import BoostedTrees, Classifier, Features

FOLDS = 5


class Sample(NamedTuple):
    """``target`` is the share of label sets that say yes."""

    paper_id: str
    features: Features
    target: float
    weight: float = 1.0


def fold_of(paper_id: str) -> int:
    return zlib.crc32(f"outer{paper_id}".encode()) // 7 % FOLDS


class _Design:
    """A feature must occur in ``least_papers`` papers, so that none is one paper's wording."""

    def __init__(self, samples: Iterable[Sample], least_papers: int) -> None:
        columns: dict[str, int] = {}
        papers: dict[str, int] = {}
        indices, values, rows = [], [], []
        for paper_id, features, target, weight in samples:
            indices.append(np.array([columns.setdefault(n, len(columns)) for n in features], "i4"))
            values.append(np.fromiter(features.values(), float))
            paper = papers.setdefault(paper_id, len(papers))
            rows.append((paper, fold_of(paper_id), target, weight))
        paper_of, self._folds, self._targets, self._weights = np.array(rows).T
        starts = np.cumsum([0, *map(len, indices)], dtype="i4")
        matrix = sparse.csr_matrix((np.concatenate(values), np.concatenate(indices), starts))
        owners = sparse.csr_matrix((np.ones(len(rows)), (paper_of.astype(int), range(len(rows)))))
        counts = (owners @ abs(matrix)).getnnz(axis=0)
        self.names = sorted(name for name, n in columns.items() if counts[n] >= least_papers)
        self._matrix = matrix[:, [columns[name] for name in self.names]]

    def weigh_by_rarity(self) -> NDArray[np.float64]:
        """Scales each feature by its inverse document frequency, and returns the scales."""
        rarity = np.log(self._matrix.shape[0] / self._matrix.getnnz(axis=0)) / 2 + 0.25
        self._matrix = sparse.csr_matrix(self._matrix.multiply(rarity))
        return np.asarray(rarity)

    def parts(self) -> Iterator[tuple[Any, list[int], NDArray[Any]]]:
        """Without each fold in turn, and then whole. A disputed label is part yes and part no."""
        for fold in range(FOLDS + 1):
            yes = np.flatnonzero((self._folds != fold) & (self._targets > 0))
            no = np.flatnonzero((self._folds != fold) & (self._targets < 1))
            rows = np.concatenate([yes, no])
            shares = np.concatenate([self._targets[yes], 1 - self._targets[no]])
            yield self._matrix[rows], [1] * len(yes) + [0] * len(no), shares * self._weights[rows]


def fit_linear(
    samples: Iterable[Sample],
    strength: float,
    least_papers: int,
    smallest: float = 0.015,
    by_rarity: bool = False,
) -> list[Classifier]:
    """Weights under ``smallest`` are dropped. ``by_rarity`` lets a rare feature weigh more."""
    design, fitted = _Design(samples, least_papers), []
    scales = design.weigh_by_rarity() if by_rarity else 1.0
    for matrix, targets, weights in design.parts():
        model = LogisticRegression(C=strength, solver="liblinear", intercept_scaling=10, tol=1e-3)
        model.fit(matrix, targets, sample_weight=weights)
        named = zip(design.names, (model.coef_[0] * scales).round(3).tolist(), strict=True)
        kept = {name: weight for name, weight in named if abs(weight) >= smallest}
        fitted.append(Classifier(round(float(model.intercept_[0]), 3), kept))
    return fitted


def fit_trees(samples: Iterable[Sample]) -> list[BoostedTrees]:
    """Every sample must be a plain yes or no, and counts once."""
    design, fitted = _Design(samples, 1), []
    for matrix, targets, _ in design.parts():
        model = HistGradientBoostingClassifier(
            max_iter=160,
            learning_rate=0.045,
            max_depth=5,
            min_samples_leaf=25,
            l2_regularization=5,
            max_features=0.18,
            early_stopping=False,
            random_state=0,
        ).fit(matrix.toarray(), targets)
        fitted.append(as_data(model, design.names))
    return fitted


def as_data(model: HistGradientBoostingClassifier, names: list[str]) -> BoostedTrees:
    """scikit-learn has no public view of these trees, so a test compares the predictions."""
    trees = BoostedTrees(round(float(model._baseline_prediction[0, 0]), 4), names, [], [], [], [])
    for (predictor,) in model._predictors:
        trees.roots.append(len(trees.features))
        queue = [predictor.nodes[0]]
        for node in queue:
            is_leaf = bool(node["is_leaf"])
            trees.features.append(-1 if is_leaf else int(node["feature_idx"]))
            trees.thresholds.append(float(f"{node['value' if is_leaf else 'num_threshold']:.4g}"))
            trees.left.append(0 if is_leaf else trees.roots[-1] + len(queue))
            if not is_leaf:
                queue += [predictor.nodes[node["left"]], predictor.nodes[node["right"]]]
    return trees
