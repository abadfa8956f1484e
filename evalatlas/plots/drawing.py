"""A figure with all that draws and explains it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from evalatlas import figures, files
from evalatlas.plots import captions
from evalatlas.plots.marks.style import Chart, image
from extraction.errors import UsageError

IMAGE_FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
UNEVEN = "The mix of collections differs by year"


@dataclass(frozen=True, repr=False)
class Drawing:
    """Charts by their headings, in so many ``columns``, under one title and caption."""

    name: str
    title: str
    caption: str
    panels: dict[str, Chart]
    columns: int = 1

    def __repr__(self) -> str:
        return f"<Drawing {self.name}: {self.title}>"

    def _repr_svg_(self) -> str:
        return self.image().decode()

    def image(self, file_format: str = "svg", bare: bool = False) -> bytes:
        """The chart on white. A ``bare`` one has no title and caption, as a paper sets its own."""
        if file_format not in IMAGE_FORMATS:
            raise UsageError(f"a chart is {', '.join(IMAGE_FORMATS)}; not {file_format!r}")
        heading = None if bare else (self.title, self.caption)
        return image(self.panels, self.columns, heading, file_format)

    def save(self, path: files.PathLike, bare: bool = False) -> None:
        """Writes the chart in the format that the path's suffix names."""
        files.save(self.image(files.as_path(path).suffix.lower().lstrip("."), bare), path)


@dataclass(frozen=True, kw_only=True, repr=False)
class Plot:
    """A chart. ``drawn`` adds columns to its figure's table, ``label`` among them.

    With a ``panel`` column there is a chart for each of its values, in so many ``columns``.
    ``which`` completes "Counts the 12 selected papers ...". ``reading`` says how to read the marks,
    and ``method`` how they were computed. A finding has a ``lead`` sentence.
    """

    figure: figures.Figure
    name: str
    title: str
    drawn: dict[str, Any]
    chart: Callable[[pd.DataFrame], Chart]
    which: str
    reading: str = ""
    method: str = ""
    columns: int = 1
    over_years: bool = False
    lead: str = ""

    def __repr__(self) -> str:
        return f"<Plot {self.name}: {self.title}>"

    def _repr_svg_(self) -> str | None:
        return None if self.is_empty else self.image().decode()

    @property
    def is_empty(self) -> bool:
        return bool(self.figure.table.empty)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.figure.table.assign(**self.drawn, key=self.figure.table.index)

    @cached_property
    def panels(self) -> dict[str, Chart]:
        rows = self.rows
        parts = rows.groupby("panel", sort=False) if "panel" in rows else [("", rows)]
        return {str(heading): self.chart(part) for heading, part in parts}

    @cached_property
    def uneven_collections(self) -> list[str]:
        """The collections whose changing mix may pass for a trend here."""
        return figures.uneven_collections(self.figure.counted) if self.over_years else []

    @property
    def caption(self) -> str:
        """Which papers it counts, how to read it, and how far to trust it."""
        return captions.sentences(
            self.lead,
            captions.counts(self.figure, self.which, with_readers=True),
            bool(self.uneven_collections) and f"{UNEVEN}, so a change may be no real trend.",
            self.reading,
            self.method,
            bool(self.figure.fields) and captions.accuracy(self.figure, is_brief=False)[0],
            f"Filters: {self.figure.counted.filters.describe() or 'none'}.",
        )

    def image(self, file_format: str = "svg", bare: bool = False) -> bytes:
        return self._drawing().image(file_format, bare)

    def save(self, path: files.PathLike, bare: bool = False) -> None:
        self._drawing().save(path, bare)

    def _drawing(self) -> Drawing:
        if self.is_empty:
            raise UsageError(f"there is nothing to draw: it needs selected papers {self.which}")
        return Drawing(self.name, self.title, self.caption, self.panels, self.columns)
