"""What all charts share, and charts as image files."""

import json
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from evalatlas.formatting import without_controls
from evalatlas.schema import PRACTICES, QCET_FIELDS, QUESTION_OF, UNKNOWN

# Checking every object against the schema as it is made costs more than the analysis does.
# So does a bare string as a channel: write alt.X("n:Q"), not "n:Q".
alt.utils.schemapi.disable_debug_mode()

# From the Okabe-Ito palette, which people with any colour blindness can tell apart.
METHOD_COLOURS = dict(zip(PRACTICES, ("#2E8BC9", "#E69F00", "#009E73", "#CC79A7"), strict=True))
GREY = "#8A8F9C"
# The page's text colour, in either theme.
INK = "currentColor"
# The pixels that a year needs for its labels.
YEAR_WIDTH = 38
Layer = Any
_WIDTH = 900
_PRINTED_WIDTH = 640
_MARGIN = 170
_NOTE_WIDTH = 150
_CONFIG = {"view": {"stroke": None}, "axis": {"domain": False, "ticks": False, "labelPadding": 5}}
# An image's labels are measured in the first of these, and the next two have the same widths.
_IMAGE_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"


class Chart(NamedTuple):
    """A Vega-Lite specification, and the rows that all its layers draw.

    In fewer pixels than ``min_width`` its labels would overprint, so it scrolls instead.
    """

    spec: dict[str, Any]
    rows: pd.DataFrame
    min_width: int


def colour_of(field: str) -> str:
    """The colour of the method that the field belongs to."""
    return METHOD_COLOURS.get(QUESTION_OF.get(QCET_FIELDS.get(field, field), ""), GREY)


def clickable() -> Layer:
    """The start of a layer whose marks each stand for a row."""
    return alt.Chart().encode(
        tooltip=alt.Tooltip("label:N"), description=alt.Description("label:N")
    )


def backdrop() -> Layer:
    """The start of a layer that helps to read a row's mark. A click on it counts for that row."""
    return alt.Chart().encode(tooltip=alt.TooltipValue(None))


def decoration() -> Layer:
    """The start of a layer that stands for no one row. Without a tooltip it takes no clicks."""
    return alt.Chart()


def layered(
    rows: pd.DataFrame,
    height: int,
    *layers: Layer,
    shared: dict[str, Any] | None = None,
    min_width: int = 0,
) -> Chart:
    """The layers as one chart. ``alt.layer`` would copy each twice, and turn rows into JSON."""
    context = {"top_level": False, "data": None}
    specs = [layer.to_dict(validate=False, context=dict(context)) for layer in layers]
    encoding = {name: channel.to_dict(validate=False) for name, channel in (shared or {}).items()}
    return Chart({"layer": specs, "encoding": encoding, "height": height}, rows, min_width)


def every_year(years: Iterable[str]) -> list[str]:
    """Every year from the first to the last, so that a gap looks like one."""
    given = set(years)
    known = [int(year) for year in given - {UNKNOWN}]
    span = [str(year) for year in range(min(known), max(known) + 1)] if known else []
    return [*span, UNKNOWN] if UNKNOWN in given else span


def year_axis(years: list[str], **axis: Any) -> alt.X:
    return alt.X(
        "year:O",
        title=None,
        scale=alt.Scale(domain=years),
        axis=alt.Axis(labelAngle=0, labelOverlap=True, labelFlush=False, **axis),
    )


def names_axis(field: str, order: list[str], limit: int = 290, **axis: Any) -> alt.Y:
    """Names that take at most ``limit`` pixels, and under half of a narrow chart."""
    room = alt.ExprRef(f"min({limit}, 0.45 * (containerSize()[0] || {_WIDTH}))")
    return alt.Y(
        f"{field}:N",
        title=None,
        scale=alt.Scale(domain=order),
        axis=alt.Axis(labelLimit=room, labelOverlap=False, labelFlush=False, grid=False, **axis),
    )


def image(
    panels: dict[str, Chart], columns: int, heading: tuple[str, str] | None, suffix: str
) -> bytes:
    """An SVG, PNG or PDF on white, under the title and caption of ``heading``.

    Without a heading it is narrower, so that its labels stay legible in a paper.
    """
    import vl_convert  # Large, and needed only when someone asks for an image.

    needed = max(chart.min_width for chart in panels.values()) + _MARGIN
    total = _WIDTH if heading else min(max(_PRINTED_WIDTH, needed * columns), _WIDTH)
    views, width = [], total // columns - _MARGIN
    for name, (spec, rows, _) in panels.items():
        data = {"values": json.loads(rows.to_json(orient="records"))}
        views.append(
            spec
            | {
                "data": data,
                "width": width,
                "title": {"text": name, "anchor": "start", "frame": "group"},
            }
        )
    separate = dict.fromkeys(("color", "shape", "size", "opacity"), "independent")
    whole: dict[str, Any] = {
        "concat": views,
        "columns": columns,
        "resolve": {"scale": separate},
        "background": "white",
        "padding": {"left": 45, "top": 15, "right": 30, "bottom": 15},
        "config": _CONFIG | {"font": _IMAGE_FONT},
    }
    if heading:
        subtitle = textwrap.wrap(heading[1], _NOTE_WIDTH)
        whole["title"] = {"text": heading[0], "subtitle": subtitle, "anchor": "start", "offset": 16}
    whole = _printable(whole)
    if suffix == "pdf":
        return vl_convert.vegalite_to_pdf(whole, allowed_base_urls=[])
    if suffix == "svg":
        return vl_convert.vegalite_to_svg(whole, allowed_base_urls=[]).encode()
    return vl_convert.vegalite_to_png(whole, scale=2, allowed_base_urls=[])


def _printable(spec: Any) -> Any:
    """The specification without control characters, on which vl-convert aborts the process."""
    if isinstance(spec, dict):
        return {key: _printable(value) for key, value in spec.items()}
    if isinstance(spec, list):
        return list(map(_printable, spec))
    return without_controls(spec) if isinstance(spec, str) else spec
