"""Metrics that are trained on references or on ratings."""

import io
import json
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download

from backend.workbench.training import synthesis
from backend.workbench.training.synthesis import Edit
from benchmarks import trained_metrics
from evalatlas import AtlasError, File, UsageError, workbench
from tests.support import write


def rated(count=80, seed=0):
    """Texts whose rating is 2, plus 2 if they say "superb"."""
    chance = random.Random(seed)
    words = [
        chance.sample(["superb", "tea", "cup", "pot", "lid", "milk", "spoon"], 4)
        for _ in range(count)
    ]
    rows = [(n, n // 4, " ".join(own), 2 + 2 * ("superb" in own)) for n, own in enumerate(words)]
    return pd.DataFrame(rows, columns=["item_id", "doc", "output", "human_quality"])


def test_a_metric_of_ratings_is_plain_data_that_scores_another_table(cli, tmp_path):
    table, metric = write(tmp_path / "a.csv", rated().to_csv(index=False)), tmp_path / "m.json"
    options = ("--ratings=quality", "--encoder=none", "--group=doc", "--resamples=20")
    result = cli(
        "train", table, *options, "--name=Tea", "-o", metric, "--out-of-fold", tmp_path / "o.csv"
    )
    assert "May I use tea for quality? Yes" in result.out
    assert "small version" in result.out
    assert json.loads(metric.read_text())["terms"]["superb"][1] > 1
    assert pd.read_csv(tmp_path / "o.csv").metric_tea.between(2, 4).all()
    other = rated(seed=1)
    scored = cli("apply", metric, write(tmp_path / "b.csv", other.to_csv(index=False)))
    assert pd.read_csv(io.StringIO(scored.out)).metric_tea.corr(other.human_quality) > 0.9


def test_held_out_scores_cannot_learn_a_groups_own_word():
    rows = rated(200)
    rows["output"] = "word" + rows.doc.astype(str) + " number " + rows.item_id.astype(str)
    rows["human_quality"] = rows.doc % 5
    by_item, by_doc = (
        workbench.train(rows, ratings="quality", encoder="none", group=group, resamples=0).table
        for group in (None, "doc")
    )
    assert by_item.metric_trained.corr(rows.human_quality) > 0.8
    assert by_doc.metric_trained.corr(rows.human_quality) < 0.2


def test_a_column_of_numbers_is_a_feature():
    rows = rated().assign(place=range(80), human_quality=lambda own: np.log1p(own.place).round(3))
    metric = workbench.train(
        rows, ratings="quality", features="Place", encoder="none", resamples=0
    ).metric
    assert workbench.apply(metric, rows).table.metric_trained.corr(rows.human_quality) > 0.7
    with pytest.raises(UsageError, match="needs a filled column place"):
        workbench.apply(metric, rated())


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (rated(10), {"ratings": "quality"}, "takes 20 to 50,000 different rated outputs"),
        (rated().assign(human_quality="good"), {"ratings": "quality"}, "holds words"),
        (rated().assign(doc=1), {"ratings": "quality", "group": "doc"}, "at least two"),
        (rated().assign(output="a" * 20_001), {"ratings": "quality"}, "row 1, column output"),
        (rated(), {}, "has no references"),
        (rated(), {"ratings": "quality", "where": "doc=x"}, "its values include 0, 1"),
    ],
    ids=range(6),
)
def test_what_cannot_be_trained_is_refused(rows, options, message):
    with pytest.raises(UsageError, match=message):
        workbench.train(rows, encoder="none", **options)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format": "evalatlas-metric-2"}, "not a metric that this version"),
        ({"intercept": float("nan")}, "intercept: Input should be a finite"),
        ({"embedding": [1]}, "need an encoder"),
        ({"alignment": {"f1": 1}}, "a weight for each"),
    ],
)
def test_a_damaged_metric_is_refused(fields, message):
    whole = {"format": "evalatlas-metric-1", "name": "m", "about": ""} | fields
    with pytest.raises(UsageError, match=message):
        workbench.load_metric(File("m.json", json.dumps(whole).encode()))


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("backend.workbench.training.encoder.is_installed", lambda: False)
    with pytest.raises(AtlasError, match=r'pip install "\.\[train\]"'):
        workbench.train(workbench.EXAMPLE_OUTPUTS)


def test_a_metric_of_references_needs_no_rating_and_prices_damage(encoder, tmp_path):
    references = pd.read_csv(workbench.EXAMPLE_OUTPUTS).reference.unique()
    training = workbench.train(write(tmp_path / "lines.txt", "\r\n\r\n".join(references)))
    assert training.validation is None
    reference = "Rain is likely on Friday, so bring in the washing."
    outputs = [reference, reference.replace("likely", "probable"), "Sell the goat by Friday.", None]
    rows = pd.DataFrame({"item_id": 1, "output": outputs, "reference": reference})
    saved = File("m.json", training.metric.to_json().encode())
    scores = workbench.apply(saved, rows).table.metric_trained
    assert 0 >= scores[0] > scores[1] > scores[2]
    assert pd.isna(scores[3])

    folder = tmp_path / "encoder"
    folder.mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(encoder.name, name), folder)
    assert workbench.apply(saved, rows, encoder=folder).table.metric_trained.equals(scores)
    with pytest.raises(UsageError, match="another model file"):
        workbench.apply(training.metric.model_copy(update={"encoder_sha256": "0"}), rows)
    write(folder / "model.onnx", "not a model")
    with pytest.raises(UsageError, match="not a text encoder"):
        workbench.apply(saved, rows, encoder=folder)


def test_a_table_with_ratings_is_validated_beside_the_untrained_alignment(encoder):
    training = workbench.train(workbench.EXAMPLE_OUTPUTS, resamples=0)
    within = training.validation.shown.query("level == 'item'").metric
    assert {"metric_trained", "metric_untrained_alignment"} <= set(within)
    assert training.table.metric_trained.notna().all()
    assert training.validation.verdicts.metric[0] == "metric_trained"


def test_a_long_text_is_encoded_to_its_end(encoder):
    encoded = encoder.encode(["kettle " * 300, ""])
    assert [len(own.tokens) for own in encoded.values()] == [300, 0]


def test_each_kind_of_edit_has_its_price(encoder):
    sentences = [["the", "a", f"word{n}"] for n in range(100)]
    prices = {
        (",", ";"): -0.1,
        ("7", "8"): -5,
        ("the", "a"): -1,
        ("car", "automobile"): -1,
        ("car", "soup"): -5,
    }
    edits = [Edit(0, [old], [new]) for old, new in prices]
    assert list(synthesis._prices(edits, sentences, encoder)) == list(prices.values())


@pytest.mark.slow
def test_the_trained_metrics_reach_their_targets(shared, encoder):
    def value(validation, statistic):
        figures = validation.table.set_index(["metric", "level", "statistic"]).value.to_dict()
        return figures["metric_trained", "output", statistic]

    translation = trained_metrics.from_references(resamples=0)
    assert value(translation["TED zh-en"], "Kendall τ") >= 0.24
    assert value(translation["WMT22"], "Kendall τ") >= 0.29
    salience = trained_metrics.from_ratings(resamples=0, features="sentence_id")
    assert value(salience["Test set"], "Spearman ρ") >= 0.48
    assert value(salience["By article"], "Spearman ρ") >= 0.45


def test_a_failed_validation_does_not_lose_the_metric():
    rows = rated().assign(metric_old=["oops", *range(79)])
    training = workbench.train(rows, ratings="quality", encoder="none")
    assert training.metric.terms
    assert "not validated: the DataFrame, row 1, column metric_old" in training.notes[0]
