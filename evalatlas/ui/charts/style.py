"""What all charts share."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from backend.records.selection import QCET_FIELDS
from backend.sources.values import UNKNOWN
from extraction.schema import PRACTICES, QUESTION_OF

# Checking every object against the schema as it is made costs more than the analysis does.
# So does a bare string as a channel: write alt.X("n:Q"), not "n:Q".
alt.utils.schemapi.disable_debug_mode()

# From the Okabe-Ito palette, which people with any colour blindness can tell apart.
METHOD_COLOURS = dict(zip(PRACTICES, ("#2E8BC9", "#E69F00", "#009E73", "#CC79A7"), strict=True))
GREY = "#8A8F9C"
# The page's text colour, in either theme.
INK = "currentColor"
Layer = Any


class Chart(NamedTuple):
    """A Vega-Lite specification, and the rows that all its layers draw."""

    spec: dict[str, Any]
    rows: pd.DataFrame


def colour_of(field: str) -> str:
    """That of the method which the field belongs to."""
    return METHOD_COLOURS.get(QUESTION_OF.get(QCET_FIELDS.get(field, field), ""), GREY)


def clickable() -> Layer:
    """The start of a layer whose marks each stand for a row."""
    return alt.Chart().encode(
        tooltip=alt.Tooltip("label:N"), description=alt.Description("label:N")
    )


def backdrop() -> Layer:
    """The start of a layer that only helps to read the others."""
    return alt.Chart().encode(tooltip=alt.TooltipValue(None))


def layered(
    rows: pd.DataFrame, height: int, *layers: Layer, shared: dict[str, Any] | None = None
) -> Chart:
    """``alt.layer`` would copy every layer twice, and turn the rows into JSON."""
    context = {"top_level": False, "data": None}
    specs = [layer.to_dict(validate=False, context=dict(context)) for layer in layers]
    encoding = {name: channel.to_dict(validate=False) for name, channel in (shared or {}).items()}
    return Chart({"layer": specs, "encoding": encoding, "height": height}, rows)


def every_year(years: Iterable[str]) -> list[str]:
    """Each year in the range gets its place, so that a gap looks like one."""
    given = set(years)
    known = [int(year) for year in given - {UNKNOWN}]
    span = [str(year) for year in range(min(known), max(known) + 1)] if known else []
    return span + [UNKNOWN] * (UNKNOWN in given)


def year_axis(years: list[str], **axis: Any) -> alt.X:
    return alt.X(
        "year:O",
        title=None,
        scale=alt.Scale(domain=years),
        axis=alt.Axis(labelAngle=0, labelOverlap=True, labelFlush=False, **axis),
    )


def names_axis(field: str, order: list[str], limit: int = 290) -> alt.Y:
    return alt.Y(
        f"{field}:N",
        title=None,
        scale=alt.Scale(domain=order),
        axis=alt.Axis(labelLimit=limit, labelOverlap=False, labelFlush=False, grid=False),
    )
