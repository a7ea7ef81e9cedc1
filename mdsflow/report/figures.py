"""The report's figures as objects, for notebooks and files."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.report.bundle import VEGA_LITE
from mdsflow.report.fit import object_stress_figure, shepard_figure
from mdsflow.report.labels import with_placed_labels
from mdsflow.report.maps import map_figure
from mdsflow.report.scree import held_out_figure, scree_figure
from mdsflow.report.theme import Spec
from mdsflow.results.variables import metadata_columns

_CONTROL = re.compile(r"(\\\\)|\\u00[01].|\\[bf]")  # in JSON: characters that XML cannot hold
FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure that shows itself in a notebook. `spec` is its Vega-Lite specification."""

    spec: Spec

    def restyle(self, **changes: Any) -> "Figure":
        """Return a copy with parts of the specification changed, such as `width`, `title` or `config`."""
        return Figure(_merged(self.spec, changes))

    def render(self, kind: str) -> bytes:
        """Return the figure as SVG, PDF or PNG. No browser is needed."""
        import vl_convert

        if kind not in FORMATS:
            raise InputError(f"a figure cannot be saved as {quoted([kind])}. {suggestion(kind, FORMATS)}")
        if kind == "svg":
            return vl_convert.vegalite_to_svg(self.spec, VEGA_LITE, allowed_base_urls=[]).encode()
        return svg_as(self.render("svg"), kind)

    def save(self, path: str | Path) -> None:
        """Write the figure in the format that the path's suffix names."""
        Path(path).write_bytes(self.render(Path(path).suffix.lower().lstrip(".")))

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        return f"<Figure, {self.spec['width']} by {self.spec['height']}>"


def svg_as(svg: bytes, kind: str) -> bytes:
    """Convert a rendered figure. A PNG has 288 pixels an inch."""
    import vl_convert

    if kind == "png":
        return vl_convert.svg_to_png(svg.decode(), ppi=288)
    return vl_convert.svg_to_pdf(svg.decode()) if kind == "pdf" else svg


def figure_names(result: Any) -> list[str]:
    """Return the figures that a result has."""
    return ["scree", *["held_out"] * ("held_out_error" in result), "map", "shepard", "object_stress"]


def view_of(result: Any) -> int:
    """Return the dimensionality to show first: the recommended one, or else the nearest to 2."""
    return int(
        result.attrs.get("recommended_dimensions") or min(result["dimensions"].to_numpy(), key=lambda t: abs(t - 2.1))
    )


def figure_of(
    result: Any,
    name: str,
    t: int,
    width: int | None = None,
    *,
    color: str | None = None,
    axes: tuple[int, int] = (1, 2),
    **overlays: bool,
) -> Figure:
    """Return one figure of the best map in t dimensions."""
    if name not in figure_names(result):
        raise InputError(f"this result has no figure {quoted([name])}. {suggestion(name, figure_names(result))}")
    if name in ("scree", "held_out"):
        spec = scree_figure(result) if name == "scree" else held_out_figure(result)
    elif name != "map":
        spec = (shepard_figure if name == "shepard" else object_stress_figure)(result, [t])
    else:
        columns = metadata_columns(result)
        if color and color not in columns:
            advice = suggestion(color, columns) if columns else "Add metadata with `mdsflow.explain`."
            raise InputError(f"the metadata have no column {quoted([color])}. {advice}")
        if len(axes) != 2 or not all(1 <= axis <= max(t, 2) for axis in axes):
            raise InputError(f"`axes` are two numbers from 1 to {max(t, 2)}.")
        spec = map_figure(
            result, [t], result.attrs.get("color") if color is None else color, (axes[0] - 1, axes[1] - 1)
        )
        spec["params"] = [
            param | {"value": overlays[param["name"]]} if param["name"] in overlays else param
            for param in spec["params"]
        ]
    spec["width"] = width or spec["width"]
    if name == "map":
        spec = with_placed_labels(spec)
    if name not in ("scree", "held_out") and (doubt := doubt_about(result, t)):
        spec["title"] = {"text": doubt, "fontSize": 12, "fontWeight": "normal", "anchor": "start"}
    return Figure(json.loads(_CONTROL.sub(lambda match: match[1] or " ", json.dumps(spec))))


def doubt_about(result: Any, t: int) -> str:
    """Return why the map in t dimensions should not be read, if it should not."""
    if result["collapsed"].sel(dimensions=t):
        return "This map has collapsed. Its low stress means nothing."
    if result.attrs.get("verdict") == "no_structure":
        return "Shuffled data give a map about as good as this one."
    return "There are too few pairs to fix this many dimensions." if result["underdetermined"].sel(dimensions=t) else ""


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    both = {
        key: _merged(base[key], value)
        for key, value in changes.items()
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
    }
    return {**base, **changes, **both}
