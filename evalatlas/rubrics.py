"""Rubrics: the presets, and your own files. The workbench's tools take any of them.

>>> rubric = evalatlas.rubrics.load("ttcw")
>>> evalatlas.workbench.judge("stories.csv", rubric=rubric, model="qwen3:4b-instruct")
"""

import os
from pathlib import Path

import pandas as pd

from backend.sources.tables import path_of, read_text
from backend.sources.upload import File
from backend.workbench import judge_bench
from backend.workbench.rubrics import rubric
from backend.workbench.rubrics.rubric import MAX_CHARACTERS, PRESETS, Criterion, Rubric
from evalatlas.files import FileLike, as_source
from evalatlas.shipped import PRESET_EXAMPLES
from extraction.errors import UsageError

__all__ = [
    "MAX_CHARACTERS",
    "PRESETS",
    "Criterion",
    "Rubric",
    "criteria",
    "example",
    "load",
    "preset_name",
    "presets",
    "text",
]

RubricLike = Rubric | FileLike


def load(given: RubricLike) -> Rubric:
    """A preset by its name, or the rubric in a TOML or JUDGE-BENCH file. Raises UsageError."""
    if isinstance(given, Rubric):
        return given
    if name := preset_name(given):
        return rubric.preset(name)
    source = as_source(given)
    if not (isinstance(source, File) or os.path.exists(source)):  # noqa: PTH110 (that can raise)
        raise UsageError(f"{given} is no file, and no preset: {', '.join(PRESETS)}")
    return judge_bench.read_rubric(source) or rubric.parse(read_text(source), str(path_of(source)))


def text(given: FileLike) -> str:
    """The TOML of a preset or a file, to edit."""
    name = preset_name(given)
    return rubric.preset_text(name) if name else read_text(as_source(given))


def preset_name(given: RubricLike) -> str | None:
    """The preset that a text names, in any letter case. A Path is always a file."""
    name = given.lower().replace("_", "-") if isinstance(given, str) else None
    return name if name in PRESETS else None


def example(preset: RubricLike) -> Path:
    """A preset's small fictional table."""
    if not (name := preset_name(preset)):
        raise UsageError(f"only the presets have examples: {', '.join(PRESETS)}")
    return PRESET_EXAMPLES[name]


def presets() -> pd.DataFrame:
    """Each preset's name, subject and source."""
    rows = [(name, rubric.preset(name).name, rubric.preset(name).credit) for name in PRESETS]
    return pd.DataFrame(rows, columns=["preset", "name", "credit"])


def criteria(given: RubricLike) -> pd.DataFrame:
    """A rubric's criteria, in words."""
    rows = [
        (name, own.unit, own.options.partition("\n")[0] or "Error spans.", own.question)
        for name, own in load(given).criteria.items()
    ]
    return pd.DataFrame(rows, columns=["criterion", "unit", "answer", "question"])
