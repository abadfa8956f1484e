"""The parts of training that the shipped weights depend on."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from extraction.schema import Term
from training.fitting import FOLDS, Sample, as_data, fit_linear, fold_of
from training.label_readings import label_answers
from training.scoring import record_of
from training.whole_labels import whole_labels


def test_trees_as_plain_data_predict_what_scikit_learn_does():
    chance = np.random.default_rng(0)
    matrix = chance.integers(0, 20, (400, 3)).astype(float)
    targets = matrix[:, 0] + chance.normal(0, 4, 400) > matrix[:, 1]
    model = HistGradientBoostingClassifier(max_iter=20, max_depth=4).fit(matrix, targets)
    samples = [dict(zip("abc", row, strict=True)) for row in matrix]
    wanted = model.predict_proba(matrix)[:, 1]
    assert as_data(model, list("abc")).probabilities(samples) == pytest.approx(wanted, abs=1e-3)


def test_a_folds_model_has_not_seen_its_papers():
    names = [f"paper {number}" for number in range(200)]
    samples = [Sample(n, {f"fold {fold_of(n)}": 1.0}, float(fold_of(n) % 2)) for n in names]
    fitted = fit_linear(samples, 1.0, 1)
    assert [f"fold {fold}" in fitted[fold].weights for fold in range(FOLDS)] == [False] * FOLDS
    assert len(fitted[-1].weights) == FOLDS


def test_a_label_becomes_answers_with_standard_names():
    answers = label_answers(whole_labels("training")["2022.naacl-main.182"])
    record = record_of(answers)
    assert record["tasks"][0] == "Text Style Transfer"
    assert "Perplexity → Fluency" in record["metric_criteria"]
    assert Term(field="languages", value="English", inferred=True) in answers[0].terms
