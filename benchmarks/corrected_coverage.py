"""Coverage and width of error-corrected intervals with 100 labels, by simulation.

Run as ``python -m benchmarks.corrected_coverage``. The reference labels are the truth, and the
builtin reader's cross-validated answers the predictions. Each round draws a corpus of 3,000 papers
from the labelled ones, with replacement, and labels 100 of them.
"""

import gc
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backend.analysis.shares import with_share
from backend.annotation.corrected_shares import LEAST_LABELS, corrected_share
from extraction.schema import MAIN_QUESTIONS
from training.evaluate import held_out_answers
from training.examples import load_examples
from training.reference import label_rows
from training.scoring import record_of
from training.train import Training

_ROUNDS = 2000
_CORPUS = 3000
_LABELS = 100
_TARGET = 0.93


def _rounds(
    said: NDArray[Any], truth: NDArray[Any], groups: NDArray[Any]
) -> Iterator[tuple[float, ...]]:
    """For each round and group: the true share, the corrected interval, and the labels' counts."""
    chance = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        corpus = chance.integers(len(said), size=_CORPUS)
        for group in np.unique(groups):
            everyone, labelled = (
                rows[groups[rows] == group] for rows in (corpus, corpus[:_LABELS])
            )
            if len(labelled) >= LEAST_LABELS:
                _, low, high = corrected_share(
                    said[everyone].sum(), len(everyone), said[labelled], truth[labelled]
                )
                yield truth[groups == group].mean(), low, high, len(labelled), truth[labelled].sum()


def _report(name: str, said: NDArray[Any], truth: NDArray[Any], groups: NDArray[Any]) -> None:
    table = pd.DataFrame(
        _rounds(said, truth, groups), columns=["true", "start", "end", "n", "n_yes"]
    )
    alone = with_share(table)
    width, plain = (table["end"] - table["start"]).mean(), (alone["high"] - alone["low"]).mean()
    print(
        f"{name:40} covers {table['true'].between(table['start'], table['end']).mean():.3f}"
        f" (target {_TARGET}), width {width:.3f} against {plain:.3f} from labels alone:"
        f" {1 - width / plain:.0%} narrower",
        flush=True,
    )


def main() -> None:
    gc.disable()
    answers = held_out_answers(Training(load_examples()).run())
    records = {name: record_of(found) for name, found in answers.items()}
    for labels in ("study.csv", "human.csv"):
        for question in MAIN_QUESTIONS:
            rows = [
                row
                for row in label_rows(labels)
                if row.get(question) and row["paper_id"] in records
            ]
            if len(rows) < _LABELS:
                continue
            said = np.array([records[row["paper_id"]][question] for row in rows])
            truth = np.array([row[question] == "yes" for row in rows])
            _report(f"{labels} {question}", said, truth, np.zeros(len(rows)))
            if labels == "study.csv":
                _report(
                    "  the same 100 labels, by year",
                    said,
                    truth,
                    np.array([row["paper_id"][:4] for row in rows]),
                )


if __name__ == "__main__":
    main()
