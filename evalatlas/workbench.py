"""Tools for an evaluation of your own. Each takes a DataFrame or a file, and gives an Outcome."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TypedDict, Unpack, get_args

import pandas as pd

from backend.pipeline.job import NoProgress, Progress
from backend.records.filters import Texts
from backend.sources.tables import column_name, path_of, read_text
from backend.sources.upload import File
from backend.workbench import judge_bench, judging, rescaling, sampling
from backend.workbench.calls import Caller
from backend.workbench.error_spans import PROBLEMS as ERROR_PROBLEMS
from backend.workbench.outcome import Outcome, Part
from backend.workbench.rescaling import MAX_RUBRIC
from backend.workbench.rubrics import grading, revision, sheets
from backend.workbench.rubrics.grading import RubricOutcome
from backend.workbench.rubrics.revision import CAUTION as REVISION_CAUTION
from backend.workbench.rubrics.revision import Pipeline, Revision
from backend.workbench.sampling import Pool
from backend.workbench.table import HUMAN, METRIC, Table, from_lines, read_input, unmarked
from backend.workbench.training import metric as metric_files
from backend.workbench.training import run as training
from backend.workbench.training.encoder import default_encoder
from backend.workbench.training.encoder import is_installed as has_encoder
from backend.workbench.training.metric import Metric
from backend.workbench.training.run import Training
from backend.workbench.validation import report
from backend.workbench.validation.alt_test import DEFAULT_EPSILON
from backend.workbench.validation.comparison import Request
from backend.workbench.validation.report import Validation
from evalatlas import rubrics
from evalatlas.files import FileLike, PathLike, TableLike, as_source, as_tuple, whole_number
from evalatlas.paths import store_directory
from evalatlas.rubrics import RubricLike
from evalatlas.selection import Selection
from evalatlas.shipped import (
    EXAMPLE_JUDGMENTS,
    EXAMPLE_OUTPUTS,
    EXAMPLE_RUBRIC,
    EXAMPLE_UNRATED,
)
from extraction.errors import UsageError
from extraction.readers.base import ServerOptions, Think

__all__ = [
    "DEFAULT_EPSILON",
    "ERROR_PROBLEMS",
    "EXAMPLE_JUDGMENTS",
    "EXAMPLE_OUTPUTS",
    "EXAMPLE_RUBRIC",
    "EXAMPLE_UNRATED",
    "HUMAN",
    "MAX_RUBRIC",
    "METRIC",
    "NO_ENCODER",
    "REVISION_CAUTION",
    "Candidates",
    "Metric",
    "ModelOptions",
    "Outcome",
    "Part",
    "Revision",
    "RubricOutcome",
    "Table",
    "Training",
    "Validation",
    "apply",
    "candidates",
    "default_encoder",
    "has_encoder",
    "judge",
    "largest_changes",
    "load_metric",
    "may_hold_ratings",
    "read_judgments",
    "read_outputs",
    "rescale",
    "revise",
    "sample",
    "score_counts",
    "static_scores",
    "train",
    "unmarked",
    "validate",
]

NO_ENCODER = "none"
_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


class ModelOptions(TypedDict, total=False):
    """How a model is called. Its answers are kept in ``store``, so a second call resumes."""

    hosts: Texts
    api_base: str | None
    think: Think | None
    workers: int | None
    retry_failed: bool
    store: PathLike | None
    progress: Progress | None


def read_outputs(table: TableLike | Table) -> Table:
    """A checked table of outputs. Any tool takes it, so a large file is read only once."""
    if isinstance(table, Table):
        return table
    source = as_source(table)
    return judge_bench.read_table(source) or read_input(source)


def read_judgments(table: TableLike | Table) -> Table:
    """A checked table of labels and explanations, for ``rescale``."""
    return table if isinstance(table, Table) else rescaling.read_judgments(as_source(table))


def validate(
    table: TableLike | Table,
    *,
    human: Texts = None,
    metric: Texts = None,
    resamples: int = 1000,
    seed: int = 0,
    keep_human: bool = False,
    group: str | None = None,
    epsilon: float = DEFAULT_EPSILON,
    where: Texts = None,
    scores: TableLike | Iterable[TableLike] | None = None,
    papers: Selection | None = None,
    criterion: str | None = None,
    progress: Progress | None = None,
) -> Validation:
    """Whether each metric_ column may be used in place of the human_ ones, and the figures.

    ``group`` is a column whose rows are resampled together, and ``epsilon`` the alt-test's
    allowance. ``where`` keeps rows, as "split=test". ``scores`` are other tables with metric_
    columns. With ``papers``, each figure is set beside what they report for the ``criterion``.
    """
    if not (isinstance(epsilon, Real) and 0 <= epsilon < 1):
        raise UsageError(f"epsilon is from 0 to under 1, and usually 0.1 to 0.2; not {epsilon!r}")
    request = Request(
        as_tuple(human),
        as_tuple(metric),
        whole_number("resamples", resamples, 0),
        whole_number("seed", seed, 0),
        keep_human,
        group,
        epsilon,
    )
    rows, notes = read_outputs(table).matching(as_tuple(where)), list[str]()
    for other in as_tuple(scores):
        rows = rows.with_scores(read_outputs(other), notes)
    literature = None if papers is None else papers._papers
    validation = report.validate(rows, request, literature, criterion, progress or NoProgress())
    validation.notes[:0] = notes
    return validation


@dataclass(frozen=True, repr=False)
class Candidates:
    """The outputs that a sample is drawn from, with their metrics worked out."""

    _pool: Pool
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Candidates: {len(self._pool.items):,} items; metrics: {', '.join(self.metrics)}>"

    @property
    def metrics(self) -> list[str]:
        return sorted(self._pool.metrics)

    @property
    def first_metric(self) -> str:
        """The metric by which the first round is chosen by default."""
        return sampling.Design().first_metric(self._pool)


def candidates(table: TableLike | Table | Candidates) -> Candidates:
    """The table prepared for ``sample``, which then need not compute its metrics in each round."""
    if isinstance(table, Candidates):
        return table
    notes: list[str] = []
    return Candidates(Pool.of(read_outputs(table), notes), notes)


def sample(
    table: TableLike | Table | Candidates,
    ratings: TableLike | Iterable[TableLike] | None = None,
    *,
    size: int | None = None,
    rounds: int = 5,
    start: str | None = None,
    criteria: Texts = None,
    scale: tuple[float, float] | str | None = None,
    seed: int = 0,
    rubric: RubricLike | None = None,
) -> Outcome:
    """The next blinded sheet for people to rate, or the rated items once all rounds are done.

    ``ratings`` are all the rated sheets so far, or folders of them. ``scale`` is their lowest and
    highest value, as (1, 5) or "1-5". With a ``rubric``, the sheet has a row for each of its
    questions, and ``criteria`` picks among its own.
    """
    rows = table._pool.table if isinstance(table, Candidates) else read_outputs(table)
    sources = [s for given in as_tuple(ratings) for s in _sheets_in(given, Path(rows.name))]
    # A file that is named twice, as itself and by its folder, counts once.
    distinct = {s.resolve() if isinstance(s, Path) else n: s for n, s in enumerate(sources)}
    returned = [sampling.read_sheet(source) for source in distinct.values()]
    design = sampling.Design(
        None if size is None else whole_number("size", size),
        whole_number("rounds", rounds),
        start,
        as_tuple(criteria),
        int(seed),
        _scale(scale),
    )
    if rubric is None:
        prepared = candidates(table if isinstance(table, Candidates) else rows)
        return sampling.advance(prepared._pool, design, returned, [*prepared.notes])
    if scale:
        raise UsageError("a rubric has its own scales, so leave out --scale")
    return sheets.advance(rows, rubrics.load(rubric).only(design.criteria), design, returned)


def _scale(given: tuple[float, float] | str | None) -> tuple[float, float] | None:
    if not isinstance(given, str):
        return given
    number = r"(-?\d+(?:\.\d+)?)"
    ends = re.fullmatch(rf"\s*{number}\s*(?:-|–|to)\s*{number}\s*", given)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise UsageError(f"a scale is written from low to high, such as 1-5; not {given!r}")
    return float(ends[1]), float(ends[2])


def _sheets_in(given: TableLike, table: Path) -> list[Path | File]:
    source = as_source(given)
    if not (isinstance(source, Path) and source.is_dir()):
        return [source]
    return [
        path
        for path in sorted(source.iterdir())
        if path.suffix.lower() in _SHEET_SUFFIXES
        and not path.name.startswith((".", "~"))
        and not (table.exists() and path.samefile(table))
    ]


def may_hold_ratings(path: Path) -> bool:
    """Whether a file could be a sheet that people have filled in, and so must not be replaced."""
    if not (path.is_file() and path.stat().st_size):
        return False
    try:
        found = read_input(path)
    except UsageError:
        return True
    return "system" not in found and (sampling.KEY not in found or bool(found.chosen(HUMAN)))


def static_scores(
    table: TableLike | Table, static: Mapping[str, float] | Texts = None
) -> dict[str, float]:
    """Each label's static score, from the best label to the worst."""
    return rescaling.static_mapping(read_judgments(table), _pairs(static), [])


def _pairs(static: Mapping[str, float] | Texts) -> tuple[str, ...]:
    if isinstance(static, Mapping):
        return tuple(f"{label}={score}" for label, score in static.items())
    return as_tuple(static)


def rescale(
    table: TableLike | Table,
    *,
    model: str | None = None,
    rubric: str | os.PathLike[str] | None = None,
    recorded: str | None = None,
    static: Mapping[str, float] | Texts = None,
    limit: int | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> Outcome:
    """Labels and their explanations as scores from 0 to 100.

    Give a ``model`` with a ``rubric``, as text or as a Path, or name the column of ``recorded``
    scores. ``static`` has each label's plain score, as {"good": 100} or "good=100".
    """
    rows, notes = read_judgments(table), list[str]()
    mapping = rescaling.static_mapping(rows, _pairs(static), notes)
    rows = rows.sample(limit, seed)
    has_record = bool(recorded) or rescaling.SCORE in rows
    if (model and recorded) or not (model or has_record) or (rubric and not model):
        raise UsageError("give either --model with --rubric, or --recorded")
    if not model:
        scored = rescaling.from_record(rows, mapping, column_name(recorded or rescaling.SCORE))
        return rescaling.analyse(scored, (), notes)
    if rubric is None:
        raise UsageError("--model needs --rubric FILE, which says what the scores mean")
    words = rubric if isinstance(rubric, str) else read_text(Path(rubric))
    scored, failures = rescaling.from_model(rows, mapping, words, _caller(model, options))
    return rescaling.analyse(scored, failures, notes)


def score_counts(rescaled: Outcome) -> pd.DataFrame:
    """How many rows of each label got each score. ``kind`` is "rescaled" or "fallback"."""
    return rescaling.score_counts(rescaled.table)


def largest_changes(rescaled: Outcome, most: int = 8) -> pd.DataFrame:
    """The rows whose scores moved furthest from their static ones."""
    table = rescaled.table
    changes = (table[rescaling.SCORE] - table[rescaling.STATIC]).abs()
    wanted = ("label", "explanation", rescaling.STATIC, rescaling.SCORE, rescaling.SOURCE)
    return table.loc[
        changes.nlargest(most).index, [c for c in wanted if c in table]
    ].convert_dtypes()


def judge(
    table: TableLike | Table,
    *,
    model: str | None = None,
    reports: str | None = None,
    rubric: RubricLike | None = None,
    criteria: Texts = None,
    name: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> Outcome:
    """Each output's errors and score, from a ``model`` or a column of InstructScore's reports.

    With a ``rubric``, the model answers its ``criteria`` instead, which gives a RubricOutcome.
    The judge's ``name`` then goes into the columns, as in metric_NAME_fluency.
    """
    rows = read_outputs(table)
    if rubric is not None:
        chosen = rubrics.load(rubric).only(as_tuple(criteria))
        if reports or not model:
            raise UsageError("--rubric needs --model, and takes no --reports")
        caller = _caller(model, options)
        return grading.grade(rows, chosen, caller, name or grading.DEFAULT_NAME, limit, seed)
    if criteria or name:
        raise UsageError("--criterion and --name go with --rubric")
    if (model and reports) or not (model or reports or judging.REPORT in rows):
        raise UsageError(
            "give either --model, or --reports with a column of InstructScore's reports"
        )
    rows = rows.sample(limit, seed)
    if model:
        return judging.from_model(rows, _caller(model, options))
    return judging.from_reports(rows, column_name(reports or judging.REPORT))


def revise(
    table: TableLike | Table,
    *,
    rubric: RubricLike,
    model: str,
    pipeline: Pipeline = "iterative",
    appraise: bool = False,
    criteria: Texts = None,
    limit: int | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> Revision:
    """Each output revised by the rubric's principles, with every step. It is not counselling.

    The iterative ``pipeline`` takes the principles one after another, and the individual one takes
    each alone. With ``appraise``, the model first rates the case, and revises in the light of that.
    """
    if pipeline not in get_args(Pipeline):
        raise UsageError(f"the pipelines are {' and '.join(get_args(Pipeline))}; not {pipeline!r}")
    rows, chosen = read_outputs(table).sample(limit, seed), rubrics.load(rubric)
    caller = _caller(model, options)
    return revision.revise(rows, chosen.only(as_tuple(criteria)), caller, pipeline, appraise)


def train(
    table: TableLike | Table,
    *,
    ratings: str | None = None,
    features: Texts = None,
    name: str = "trained",
    encoder: PathLike | None = None,
    group: str | None = None,
    where: Texts = None,
    folds: int = 5,
    resamples: int = 1000,
    seed: int = 0,
    progress: Progress | None = None,
) -> Training:
    """A small metric, learned from a column of ``ratings`` or else from the references alone.

    ``features`` are columns of numbers that a metric of ratings may use beside the text.
    It is validated on scores from ``folds`` that keep each item or ``group`` together. ``encoder``
    is a model of the Hugging Face Hub, a folder, or "none". A .txt file has one reference a line.
    """
    if not 0 < len(name := column_name(name).removeprefix(METRIC)) <= 80:
        raise UsageError("the metric's name takes 1 to 80 letters and digits")
    request = Request(
        resamples=whole_number("resamples", resamples, 0),
        seed=whole_number("seed", seed, 0),
        group=group,
    )
    encoder = str(encoder or default_encoder())
    plan = training.Plan(
        name,
        ratings,
        [*dict.fromkeys(map(column_name, as_tuple(features)))],
        None if encoder.lower() == NO_ENCODER else encoder,
        whole_number("folds", folds, 2),
        request,
    )
    rows = read_outputs(table) if ratings else _references(table)
    return training.train(rows.matching(as_tuple(where)), plan, progress or NoProgress())


def _references(table: TableLike | Table) -> Table:
    if (
        not isinstance(table, Table)
        and path_of(source := as_source(table)).suffix.lower() == ".txt"
    ):
        return from_lines(source, "reference")
    return read_outputs(table)


def load_metric(metric: FileLike | Metric) -> Metric:
    """The metric in a file that ``train`` wrote. Raises UsageError."""
    if isinstance(metric, Metric):
        return metric
    source = as_source(metric)
    return metric_files.parse(read_text(source), path_of(source))


def apply(
    metric: FileLike | Metric,
    table: TableLike | Table,
    *,
    encoder: PathLike | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """The table with a trained metric's scores. ``encoder`` says where its encoder now is."""
    loaded, place = load_metric(metric), None if encoder is None else str(encoder)
    return training.apply(loaded, read_outputs(table), place, progress or NoProgress())


def _caller(model: str, options: ModelOptions) -> Caller:
    if unknown := options.keys() - ModelOptions.__annotations__.keys():
        raise UsageError(f"there is no option {min(unknown)!r}")
    return Caller(
        store_directory(options.get("store")),
        model,
        options.get("progress") or NoProgress(),
        ServerOptions(
            as_tuple(options.get("hosts")), options.get("api_base"), options.get("think")
        ),
        options.get("workers"),
        options.get("retry_failed", False),
    )
