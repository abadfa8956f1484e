"""Charts as image files."""

import json
import textwrap

from evalatlas.ui.charts.style import Chart

_WIDTH, _MARGIN, _NOTE_WIDTH = 900, 170, 150
_CONFIG = {"view": {"stroke": None}, "axis": {"domain": False, "ticks": False, "labelPadding": 5}}


def image(panels: dict[str, Chart], columns: int, title: str, note: str, suffix: str) -> bytes:
    """An SVG or PNG on white, which carries its title and says which papers it counts."""
    import vl_convert  # Large, and needed only when someone asks for an image.

    views, width = [], _WIDTH // columns - _MARGIN
    for heading, (spec, rows) in panels.items():
        data = {"values": json.loads(rows.to_json(orient="records"))}
        views.append(
            spec
            | {
                "data": data,
                "width": width,
                "title": {"text": heading, "anchor": "start", "frame": "group"},
            }
        )
    separate = dict.fromkeys(("color", "shape", "size", "opacity"), "independent")
    whole = {
        "title": {"text": title, "subtitle": textwrap.wrap(note, _NOTE_WIDTH), "anchor": "start"},
        "concat": views,
        "columns": columns,
        "resolve": {"scale": separate},
        "background": "white",
        "padding": {"left": 45, "top": 15, "right": 30, "bottom": 15},
        "config": _CONFIG,
    }
    if suffix == "svg":
        return vl_convert.vegalite_to_svg(whole, allowed_base_urls=[]).encode()
    return vl_convert.vegalite_to_png(whole, scale=2, allowed_base_urls=[])
