"""JUDGE-BENCH's files (Bavaresco et al. 2025), as a table of ratings and as a rubric."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from backend.sources.tables import column_name, parse_json, path_of, read_text
from backend.sources.upload import File
from backend.workbench import recorded
from backend.workbench.rubrics import rubric
from backend.workbench.rubrics.rubric import Rubric
from backend.workbench.table import ANY_SYSTEM, HUMAN, METRIC, RUBRIC, Table, check_rows, from_frame
from extraction.errors import UsageError

_SLOT = re.compile(r"\{\{\s*(?:instance\.)?([\w-]+)\s*\}\}")
_HAS_INSTANCES = re.compile(r'"instances"\s*:\s*\[')
_CODE = re.compile(r"-?\d+")
_RESERVED = ("item_id", "system", "annotator", "is_human", RUBRIC)


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Criterion(_Part):
    metric: str
    prompt: str = ""
    category: Literal["graded", "continuous", "categorical"]
    worst: float | None = None
    best: float | None = None
    labels_list: list[str | bool] = []

    @model_validator(mode="after")
    def _has_its_answers(self) -> Self:
        if not (self.labels_list if self.category == "categorical" else len(self.ends) == 2):
            raise ValueError("a categorical one needs labels_list, and any other worst and best")
        return self

    @property
    def ends(self) -> list[float]:
        return sorted({end for end in (self.worst, self.best) if end is not None})

    @property
    def labels(self) -> list[str]:
        return [*map(_whole, self.labels_list)]

    def cell(self, value: object) -> str | None:
        """A rating as text. Numbers that name classes get a word, so that none is averaged."""
        if value is None or (text := _whole(value)).lower() == "nan":
            return None
        are_codes = len(self.labels_list) > 2 and all(map(_CODE.fullmatch, self.labels))
        return f"class {text}" if are_codes and self.category == "categorical" else text

    def answer_in(self, reply: object) -> str | None:
        if self.category == "categorical":
            return self.cell(recorded.label_in(str(reply), self.labels))
        return self.cell(recorded.number_in(str(reply), *self.ends))


class _Ratings(_Part, extra="allow"):
    """One criterion's ratings of an instance. Any other key is a model, with its reply."""

    individual_human_scores: list[str | bool | None] = []
    mean_human: str | None = None
    majority_human: str | bool | None = None


class _Instance(_Part):
    id: str
    instance: str | dict[str, Any]
    annotations: dict[str, _Ratings]

    @property
    def texts(self) -> dict[str, str]:
        named = {"instance": self.instance} if isinstance(self.instance, str) else self.instance
        return {
            _column(name): text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
            for name, text in named.items()
            if text is not None
        }


class _Dataset(_Part):
    dataset: str = ""
    annotations: list[_Criterion]
    instances: list[_Instance]


def _whole(value: object) -> str:
    """A value as text, with 3.0 as 3."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value))


def _column(field: str) -> str:
    name = column_name(field)
    if name in _RESERVED or name.startswith((HUMAN, METRIC)):
        return f"text_{name}"
    return "output" if name == "instance" else name


def _load(source: Path | File) -> _Dataset | None:
    """The data set, or None for any other file."""
    path = path_of(source)
    if path.suffix.lower() != ".json" or not _HAS_INSTANCES.search(text := read_text(source)):
        return None
    try:
        return _Dataset.model_validate(parse_json(text, path))
    except ValidationError as error:
        first = error.errors()[0]
        place, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{path} is not in JUDGE-BENCH's format at {place}: {reason}") from error


def read_table(source: Path | File) -> Table | None:
    """A row for each rating of each instance, or None if this is no such file.

    The format does not say who gave a rating, so there is no column of annotators.
    """
    if (dataset := _load(source)) is None:
        return None
    path, ids = path_of(source), pd.Series([instance.id for instance in dataset.instances])
    if ids.duplicated().any():
        raise UsageError(f"{path} has two instances with the id {ids[ids.duplicated()].iloc[0]}")
    about = {"system": ANY_SYSTEM, RUBRIC: dataset.dataset or path.stem}
    rows = [row | about for own in dataset.instances for row in _rows(own, dataset.annotations)]
    check_rows(path, len(rows))
    return from_frame(str(path), pd.DataFrame(rows))


def _rows(instance: _Instance, criteria: list[_Criterion]) -> Iterator[dict[str, str | None]]:
    shared: dict[str, str | None] = {"item_id": _whole(instance.id), **instance.texts}
    people = {}
    for criterion in criteria:
        if own := instance.annotations.get(criterion.metric):
            name = column_name(criterion.metric)
            summary = own.majority_human if own.mean_human is None else own.mean_human
            people[HUMAN + name] = [*map(criterion.cell, own.individual_human_scores or [summary])]
            for model, reply in (own.model_extra or {}).items():
                shared[f"{METRIC}{column_name(model)}_{name}"] = criterion.answer_in(reply)
    for ratings in zip_longest(*people.values()):
        yield shared | dict(zip(people, ratings, strict=True))


def read_rubric(source: Path | File) -> Rubric | None:
    """The data set's own questions, or None if this is no such file."""
    if (dataset := _load(source)) is None:
        return None
    criteria = {}
    for own in dataset.annotations:
        # The texts are shown above the question, so a slot only points to one.
        prompt = _SLOT.sub(lambda slot: f"[{_column(slot[1])}, above]", own.prompt)
        if own.category == "continuous" and own.ends[1] - own.ends[0] <= 1:
            raise UsageError(
                f"{own.metric} lies between two neighbouring numbers, and a rubric's scale takes"
                " whole ones. Write your own rubric for it"
            )
        answer: dict[str, object] = {"answer": "scale", "scale": own.ends}
        if own.category == "categorical":
            answer = {"answer": "labels", "labels": [*map(own.cell, own.labels_list)]}
        criteria[own.metric] = {"definition": prompt or own.metric, **answer}
    texts = {name: name for instance in dataset.instances for name in instance.texts}
    path = path_of(source)
    return rubric.make({"name": path.stem[:80], "texts": texts, "criteria": criteria}, path)
