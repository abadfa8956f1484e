"""The metrics of ``evalatlas train`` on real ratings, beside their baselines.

Run as ``python -m benchmarks.trained_metrics``. It needs the train extra.
"""

import time
from typing import Any

import pandas as pd

from backend.analysis.statistics import KENDALL, SPEARMAN
from backend.workbench.validation.bias import MEAN_ERROR
from evalatlas import workbench
from training.reference import SHARED

_METHODS = SHARED / "methods"


def from_references(resamples: int = 1000) -> dict[str, workbench.Validation]:
    """One metric from WMT22's references outside the test items, on those items and on TED."""
    wmt = pd.read_csv(_METHODS / "mqm" / "wmt22_zhen_instructscore.csv.gz").drop(columns="report")
    is_test = wmt["item_id"].isin(
        pd.read_csv(_METHODS / "sescore" / "wmt22_held_out_items.csv")["item_id"]
    )
    references = wmt.loc[
        ~wmt["reference"].isin(wmt["reference"][is_test]), ["item_id", "reference"]
    ]
    metric = workbench.train(references.drop_duplicates()).metric
    ted = pd.read_csv(_METHODS / "mqm" / "wmt21_ted_zhen.csv.gz").query("not is_human")
    tests = {"TED zh-en": ted, "WMT22": wmt[is_test]}
    return {
        name: workbench.validate(workbench.apply(metric, rows).table, resamples=resamples)
        for name, rows in tests.items()
    }


def from_ratings(resamples: int = 1000, **options: Any) -> dict[str, workbench.Validation]:
    """QSalience: trained on its training set for its test set, and in five folds by article."""
    rows = pd.read_csv(_METHODS / "qsalience" / "qsalience.csv.gz").drop(
        columns="human_answerability"
    )
    options |= {"ratings": "salience", "group": "doc"}
    metric = workbench.train(rows, where="split=train", resamples=0, **options).metric
    scored = workbench.apply(metric, rows.query("split == 'test'")).table
    rounded = scored["metric_trained"].round()
    by_article = workbench.train(
        rows.query("split != 'invalid'"), resamples=resamples, **options
    ).validation
    assert by_article is not None
    return {
        "Test set": workbench.validate(scored.assign(metric_rounded=rounded), resamples=resamples),
        "By article": by_article,
    }


def _show(results: dict[str, workbench.Validation], statistics: list[str]) -> None:
    for name, validation in results.items():
        figures = validation.shown.query("statistic in @statistics and level != 'system'")
        columns = ["metric", "level", "statistic", "value", "low", "high", "n", "vs_length"]
        print(f"\n== {name}\n{figures[columns].round(3).to_string(index=False)}")
        print(validation.verdicts[["metric", "verdict"]].to_string(index=False), flush=True)


def main() -> None:
    started = time.perf_counter()
    _show(from_references(), [KENDALL])
    ways: list[dict[str, Any]] = [{"features": "sentence_id"}, {}, {"encoder": "none"}]
    for options in ways:
        print(f"\nFrom ratings, with the options {options}")
        _show(from_ratings(**options), [SPEARMAN, MEAN_ERROR])
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
