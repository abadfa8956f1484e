"""Training a metric on a table, validating it out of fold, and applying it to another table."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from backend.analysis.statistics import Array
from backend.pipeline.job import Progress
from backend.workbench.outcome import Outcome, Part
from backend.workbench.rubrics.grading import mean_scores
from backend.workbench.table import HUMAN, METRIC, Table
from backend.workbench.training import features, fitting, synthesis
from backend.workbench.training.encoder import Encoder
from backend.workbench.training.features import Features, TokenCounts
from backend.workbench.training.metric import FORMAT, Metric
from backend.workbench.validation.comparison import Request
from backend.workbench.validation.report import Validation, validate
from extraction.errors import UsageError

UNTRAINED = f"{METRIC}untrained_alignment"
LEAST_TEXTS = 20
_FEW_SENTENCES = 500
MAX_SENTENCES = 5000
MAX_RATED = 50_000
MAX_CHARACTERS = 20_000
# The words of a reference that is worth damaging.
_SHORTEST = 3
_LONGEST = 60
_FROM_REFERENCES = (
    "This is a small version of SEScore and SEScore2 (Xu et al.), not their models: a ridge"
    " regression on how a frozen encoder aligns an output with its reference. Its scores are not"
    " MQM points, and much of what it learns is length, so read its figures within items."
)
_FROM_RATINGS = (
    "This is a small version of QSalience (Wu et al. 2024), not its fine-tuned models: a ridge"
    " regression on fixed features of the text. It does not read the source, and may learn a"
    " system's style."
)


@dataclass(frozen=True)
class Plan:
    """What to train: on the column of ``ratings``, or else on references alone.

    ``columns`` hold numbers that a metric of ratings may use beside the text.
    """

    name: str
    ratings: str | None
    columns: Sequence[str]
    encoder: str | None
    folds: int
    request: Request


@dataclass(repr=False, kw_only=True)
class Training(Outcome):
    """``table`` has each row's score from a metric that never saw its item or group."""

    metric: Metric
    validation: Validation | None


def train(table: Table, plan: Plan, progress: Progress) -> Training:
    notes: list[str] = []
    _check_lengths(table)
    folds = pd.Series(
        fitting.folds_of(table.groups(plan.request.group), plan.folds, plan.request.seed),
        table.cells.index,
    )
    if folds.nunique() < 2:
        raise UsageError("training needs at least two items or groups, to hold one out")
    trainer = _on_ratings if plan.ratings else _on_references
    metric, scores = trainer(table, plan, folds, progress, notes)
    table = _with_scores(table, scores, notes)
    caution = _FROM_RATINGS if plan.ratings else _FROM_REFERENCES
    if metric.encoder:
        caution += " The default encoder knows only English."
    summary = [Part(f"The metric “{metric.name}”", f"{metric.about} {caution}")]
    if validation := _validated(table, plan, progress, notes):
        text = "Each row is scored by a metric that was trained without the row's item or group."
        summary += [Part("Out of fold", text), *validation.summary]
        notes += validation.notes
    rows = table.typed().reset_index(drop=True)
    return Training(rows, summary, notes, metric=metric, validation=validation)


def _validated(table: Table, plan: Plan, progress: Progress, notes: list[str]) -> Validation | None:
    """The validation of the held-out scores. Where it fails, a note says why."""
    humans = [plan.ratings] if plan.ratings else list(table.scores(HUMAN, []))
    try:
        if not (humans and METRIC + plan.name in table):
            raise UsageError("the table has no rated outputs")
        first = [name for name in (METRIC + plan.name, UNTRAINED) if name in table]
        request = replace(plan.request, humans=humans, metrics=[*first, *table.chosen(METRIC)])
        return validate(table, request, None, None, progress)
    except UsageError as error:
        notes.append(f"The metric is trained, but not validated: {error}.")
        return None


def _on_references(
    table: Table, plan: Plan, folds: pd.Series, progress: Progress, notes: list[str]
) -> tuple[Metric, pd.DataFrame]:
    if "reference" not in table:
        raise UsageError(f"{table.name} has no references; to learn from ratings, give --ratings")
    if plan.encoder is None or plan.columns:
        raise UsageError("training on references needs an encoder, and takes no --feature")
    references = table.texts("reference")
    sentences = sorted(
        set(references[references.str.split().str.len().between(_SHORTEST, _LONGEST)])
    )
    if len(sentences) < LEAST_TEXTS:
        raise UsageError(
            f"training needs {LEAST_TEXTS} different references of {_SHORTEST} to {_LONGEST} words,"
            f" and {table.name} has {len(sentences)}"
        )
    if len(sentences) < _FEW_SENTENCES:
        notes.append(
            f"With only {len(sentences)} references, the metric may learn the wrong thing. Our"
            " measurements used about 1,500."
        )
    if len(sentences) > MAX_SENTENCES:
        notes.append(f"A random {MAX_SENTENCES:,} of the {len(sentences):,} references were used.")
        sentences = random.Random(plan.request.seed).sample(sentences, MAX_SENTENCES)
    encoder = Encoder(plan.encoder)
    counts = TokenCounts.of(sentences, encoder)
    pairs = pd.DataFrame(synthesis.synthesise(sentences, encoder, plan.request.seed))
    originals = [sentences[place] for place in pairs["original"]]
    synthetic = features.measure(list(pairs["damaged"]), originals, encoder, counts, progress)
    about = f"It was trained on {len(pairs):,} pairs made from {len(sentences):,} references"
    blank = _blank(table, plan, about, encoder, counts).model_copy(update={"highest": 0})
    targets = pairs["score"].to_numpy()
    metric, scores = fitting.fit_alignment(blank, synthetic, targets), []
    rows, measured = _measured(table, encoder, counts, plan.columns, progress, notes)
    for fold in folds[rows].unique():
        is_held = pd.Series(sentences).isin(references[folds == fold]).to_numpy()
        kept = ~(is_held[pairs["original"]] | is_held[pairs["neighbour"]])
        if not kept.any():
            raise UsageError("the items or groups share their references, so none can be held out")
        own = fitting.fit_alignment(blank, synthetic.rows(kept), targets[kept])
        held = folds[rows] == fold
        scores.append(_scores(own, measured.rows(held.to_numpy()), rows[held]))
    return metric, pd.concat(scores) if scores else pd.DataFrame()


def _on_ratings(
    table: Table, plan: Plan, folds: pd.Series, progress: Progress, notes: list[str]
) -> tuple[Metric, pd.DataFrame]:
    (column,) = table.chosen(HUMAN, [plan.ratings or ""])
    table.require("output")
    if column in plan.columns:
        raise UsageError(f"{column} is what the metric learns, so it cannot be a feature too")
    if table.has_words(column):
        raise UsageError(f"{column} holds words, and training needs ratings that are numbers")
    ratings, outputs = table.numbers(column), table.texts("output")
    is_usable = ratings.notna() & (outputs != "")
    if not LEAST_TEXTS <= (count := outputs[is_usable].nunique()) <= MAX_RATED:
        raise UsageError(
            f"training takes {LEAST_TEXTS} to {MAX_RATED:,} different rated outputs, and"
            f" {table.name} has {count:,}"
        )
    encoder, counts = Encoder(plan.encoder) if plan.encoder else None, None
    references = table.texts("reference")[is_usable]
    if encoder and (references != "").all():
        counts = TokenCounts.of(references, encoder)
    elif "reference" in table:
        notes.append("References are used only with an encoder, and if every rated row has one.")
    rows, measured = _measured(table, encoder, counts, plan.columns, progress, notes)
    # An output that several people rated counts once, with their mean.
    keys = pd.DataFrame({"item": table.cells["item_id"], "output": outputs})[is_usable]
    targets = ratings.groupby([keys["item"], keys["output"]]).transform("mean")[rows].to_numpy()
    is_used = rows.isin(keys.drop_duplicates().index)
    about = f"It was trained on {is_used.sum():,} outputs with {column}"
    ends = {"lowest": ratings.min(), "highest": ratings.max()}
    blank = _blank(table, plan, about, encoder, counts).model_copy(update=ends)
    groups = table.groups(plan.request.group)[rows]

    def fitted(kept: Array) -> Metric:
        if not kept.any():
            raise UsageError("the rated rows lie in one fold; give more items, or another --group")
        metric = fitting.fit_ratings(blank, measured.rows(kept), targets[kept], groups[kept])
        progress.advance(1)
        return metric

    held_out = [(folds[rows] == fold).to_numpy() for fold in folds[rows].unique()]
    progress.start("Fitting", len(held_out) + 1)
    scores = [
        _scores(fitted(is_used & ~held), measured.rows(held), rows[held]) for held in held_out
    ]
    return fitted(is_used), pd.concat(scores)


def apply(metric: Metric, table: Table, encoder_name: str | None, progress: Progress) -> Outcome:
    """The table with the metric's scores. It needs the very encoder that it was trained on."""
    table.require("output", *(["reference"] if metric.alignment else []))
    _check_lengths(table)
    encoder = Encoder(encoder_name or metric.encoder) if metric.encoder else None
    if encoder and (
        encoder.sha256 != metric.encoder_sha256 or len(metric.embedding) not in (0, encoder.width)
    ):
        raise UsageError(
            f"{metric.name} was trained on {metric.encoder}, and {encoder.name} has another model"
            " file. Name the right one with --encoder, or train again"
        )
    notes: list[str] = []
    rows, measured = _measured(table, encoder, metric.counts, metric.columns, progress, notes)
    if not len(rows):
        raise UsageError(f"no row of {table.name} has both an output and a reference")
    scores = _scores(metric, measured, rows)
    scored = _with_scores(table, scores, notes).typed().reset_index(drop=True)
    text = f"{metric.about} It is a small model, and flatters the rows that it was trained on."
    columns = {column.removeprefix(METRIC): column for column in scores}
    return Outcome(
        scored, [Part(f"The metric “{metric.name}”", text), *mean_scores(scored, columns)], notes
    )


def _check_lengths(table: Table) -> None:
    for column in ("output", "reference"):
        if (is_long := table.texts(column).str.len() > MAX_CHARACTERS).any():
            raise table.error(is_long.idxmax(), column, f"it is over {MAX_CHARACTERS:,} characters")


def _blank(
    table: Table, plan: Plan, about: str, encoder: Encoder | None, counts: TokenCounts | None
) -> Metric:
    """The metric without its weights."""
    return Metric(
        format=FORMAT,
        name=plan.name,
        about=f"{about} in {PurePath(table.name).name}.",
        columns=dict.fromkeys(plan.columns, 0),
        encoder=encoder.name if encoder else None,
        encoder_sha256=encoder.sha256 if encoder else None,
        references=counts.texts if counts else 0,
        token_counts=dict(counts.counts) if counts else {},
    )


def _measured(
    table: Table,
    encoder: Encoder | None,
    counts: TokenCounts | None,
    columns: Collection[str],
    progress: Progress,
    notes: list[str],
) -> tuple[pd.Index, Features]:
    """The rows that have the texts that a metric needs, and their features."""
    outputs, references = map(table.texts, ("output", "reference"))
    rows = outputs.index[(outputs != "") & ((references != "") | (counts is None))]
    if "output" in table and len(rows) < len(table):
        notes.append(f"Rows that lack a text, and so get no score: {len(table) - len(rows):,}.")
    table.require(*columns)
    numbers = pd.DataFrame({name: table.numbers(name) for name in columns}, rows, dtype=float)
    for name in numbers.columns[numbers.isna().any()]:
        raise table.error(numbers[name].isna().idxmax(), name, "a feature needs a number")
    texts = list(outputs[rows]), list(references[rows])
    measured = features.measure(*texts, encoder if len(rows) else None, counts, progress)
    return rows, measured._replace(columns=(np.sign(numbers) * np.log1p(abs(numbers))).to_numpy())


def _scores(metric: Metric, measured: Features, rows: pd.Index) -> pd.DataFrame:
    scores = {METRIC + metric.name: metric.predict(measured)}
    if metric.alignment:
        scores[UNTRAINED] = measured.untrained
    return pd.DataFrame(scores, rows)


def _with_scores(table: Table, scores: pd.DataFrame, notes: list[str]) -> Table:
    words = scores.map(lambda score: f"{np.round(score, 4) + 0.0:.4f}")
    table = table.making_room(scores, notes)
    return replace(table, cells=table.cells.assign(**words).fillna("").astype("str"))
