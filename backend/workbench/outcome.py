"""The result that each of the workbench's tools returns, and figures in words."""

import textwrap
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import pandas as pd

from backend.exchange.markup import aligned


class Part(NamedTuple):
    """A piece of a summary. ``table`` is in words, ready to print."""

    heading: str
    text: str = ""
    table: pd.DataFrame | None = None

    def __str__(self) -> str:
        heading = [self.heading, "-" * len(self.heading)] if self.heading else []
        rows = [] if self.table is None else aligned(self.table)
        return "\n".join([*heading, *textwrap.wrap(self.text, 100), *rows])


@dataclass(repr=False)
class Outcome:
    """A workbench tool's result: its ``table``, and a ``summary`` in words.

    ``failures`` has a reason for each row that a model could not answer. ``round`` is set only by
    the sampler, while ``table`` is a sheet that people still have to rate.
    """

    what_fails: ClassVar[str] = "row"

    table: pd.DataFrame
    summary: list[Part]
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    round: int | None = None

    def __repr__(self) -> str:
        """The summary as plain text."""
        return "\n\n".join(filter(None, map(str, self.summary)))


def format_number(value: float, decimals: int = 3) -> str:
    return "–" if pd.isna(value) else f"{round(value, decimals) + 0.0:.{decimals}f}"


def format_estimate(value: float, low: float, high: float, decimals: int = 3) -> str:
    """A value, with its interval in brackets if it has one."""
    ends = f" [{format_number(low, decimals)}, {format_number(high, decimals)}]"
    return format_number(value, decimals) + ("" if pd.isna(low) else ends)


def format_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
