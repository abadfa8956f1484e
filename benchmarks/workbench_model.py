"""The workbench's tools with an Ollama model on real rows, beside their baselines.

Run as ``python -m benchmarks.workbench_model MODEL [PART ...]`` on an idle machine. The parts are
the keys of PARTS. A second run resumes.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from backend.analysis.statistics import BALANCED, KAPPA, KENDALL, SPEARMAN, tau_b
from backend.workbench import rescaling
from backend.workbench.rescaling import SCORE, SOURCE, STATIC
from backend.workbench.validation.bias import MEAN_ERROR
from evalatlas import rubrics, workbench
from evalatlas.cli.console import progress_bar
from training.reference import CACHE, SHARED

_METHODS = SHARED / "methods"
_JUDGMENTS = 300
_ROWS = 50
_SUMMARIES = 2
_PAIRS = 21
# The scores of the rubric of Wadhwa et al.
_RUBRIC = """\
100: the answer lacks nothing.
70 to 95: it lacks small details; the more they matter, the lower.
60 at most: it lacks an important part.
Below 50: it has less than half of the right information.
30: nothing in it is right, but it is loosely related.
0: nothing in it is right, although the article has the answer."""

Options = dict[str, Any]


def _report(outcome: workbench.Outcome) -> None:
    print(f"{outcome}\n\n{len(outcome.failures)} failed")
    validation = workbench.validate(outcome.table)
    figures = validation.shown
    wanted = figures["statistic"].isin([KENDALL, SPEARMAN, KAPPA, BALANCED, MEAN_ERROR])
    figures = figures[wanted & figures["level"].isin(["output", "majority"])]
    columns = ["metric", "level", "statistic", "value", "low", "high", "n"]
    print(figures[columns].round(3).to_string(index=False))
    print(validation.verdicts[["metric", "verdict"]].to_string(index=False))


def _rescale(options: Options) -> None:
    table = workbench.read_judgments(_METHODS / "ebr" / "ebr_annotations.csv.gz")
    recorded = workbench.rescale(table, limit=_JUDGMENTS)
    ours = workbench.rescale(table, limit=_JUDGMENTS, rubric=_RUBRIC, **options)
    print(f"The recorded scores\n{recorded}\n\nThe model's\n{ours}")
    asked = ours.table[SOURCE] != rescaling.RULE
    print(f"Against the recorded scores: {asked.sum()} rows, {len(ours.failures)} failed")
    for column in (STATIC, SCORE):
        x, y = ours.table[column][asked], recorded.table[SCORE][asked]
        print(f"{column}: tau-b {tau_b(x, y):.3f}, mean difference {(x - y).abs().mean():.1f}")


def _errors(options: Options) -> None:
    rows = pd.read_csv(_METHODS / "mqm" / "wmt22_zhen_instructscore.csv.gz")
    outcome = workbench.judge(rows.sample(_ROWS, random_state=0), rubric="instructscore", **options)
    _report(outcome)


def _salience(options: Options) -> None:
    rows = pd.read_csv(_METHODS / "qsalience" / "qsalience.csv.gz").query("split == 'test'")
    rows = rows.sample(_ROWS, random_state=0).sort_values(["doc", "sentence_id"])
    outcome = workbench.judge(
        rows.drop(columns="human_answerability"), rubric="qsalience", **options
    )
    _report(outcome)


def _coherence(options: Options) -> None:
    """The first sentences of two random summaries, each judged within its whole summary."""
    keys = ["doc", "system"]
    summaries = pd.read_csv(_METHODS / "coherence" / "summaries.csv.gz").dropna(
        subset="metric_gpt4"
    )
    summaries = summaries[summaries["n_sentences"] >= _ROWS // _SUMMARIES]
    summaries = summaries.sample(_SUMMARIES, random_state=0).rename(columns={"item_id": "doc"})
    sentences = pd.read_csv(_METHODS / "coherence" / "sentences.csv.gz")
    sentences = sentences.rename(columns={"output": "sentence", "human_clean": "human_coherence"})
    rows = (
        summaries[[*keys, "output"]]
        .merge(sentences, on=keys)
        .groupby(keys)
        .head(_ROWS // _SUMMARIES)
    )
    outcome = workbench.judge(rows, rubric="booookscore", **options)
    _report(outcome)


def _example(preset: str, limit: int | None, options: Options) -> None:
    """A preset on its fictional example, which shows only that it runs."""
    outcome = workbench.judge(rubrics.example(preset), rubric=preset, limit=limit, **options)
    print(f"{outcome}\n\n{len(outcome.failures)} failed")


def _revise(options: Options) -> None:
    """Both pipelines, with and without appraisals, on one fictional reply and two principles."""
    rows = pd.read_csv(rubrics.example("resort")).tail(1)
    for pipeline, appraise in product(("iterative", "individual"), (False, True)):
        ways: Options = {"pipeline": pipeline, "appraise": appraise, **options}
        criteria = ["responsibility", "emotion_coping"]
        steps = workbench.revise(rows, rubric="resort", criteria=criteria, **ways).table
        print(f"{pipeline}, appraise={appraise}")
        for step in steps.itertuples():
            print(f"  {step.step} {step.status} [{step.appraisal_rating}] {step.output}")


PARTS: dict[str, Callable[[Options], None]] = {
    "rescale": _rescale,
    "instructscore": _errors,
    "qsalience": _salience,
    "booookscore": _coherence,
    "ttcw": partial(_example, "ttcw", None),
    "resort": partial(_example, "resort", None),
    "preference": partial(_example, "preference", None),
    "just-label": partial(_example, "just-label", None),
    "just-pairs": partial(_example, "just-pairs", _PAIRS),
    "revise": _revise,
}


def main(model: str, *parts: str) -> None:
    for part in parts or PARTS:
        print(f"\n== {part}", flush=True)
        started = time.perf_counter()
        with progress_bar() as progress:
            PARTS[part]({"model": model, "store": CACHE / "workbench-store", "progress": progress})
        print(f"{time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
