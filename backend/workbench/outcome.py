"""What a tool gives back, for the terminal and the page alike."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd


class Part(NamedTuple):
    """A piece of a summary. ``table`` is in words, ready to print."""

    heading: str
    text: str = ""
    table: pd.DataFrame | None = None


@dataclass
class Outcome:
    """``failures`` has a reason for each row that a model could not answer."""

    table: pd.DataFrame
    summary: list[Part]
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def figure(value: float, decimals: int = 3) -> str:
    return "–" if pd.isna(value) else f"{round(value, decimals) + 0.0:.{decimals}f}"
