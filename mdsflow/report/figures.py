"""The report's figures as objects, for notebooks and files."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mdsflow.config import values
from mdsflow.config.figure import FigureSettings
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.report.bundle import VEGA_LITE
from mdsflow.report.captions import doubt_about, fit_heading
from mdsflow.report.goodness_of_fit import object_stress_figure, shepard_figure
from mdsflow.report.map_content import MapContent
from mdsflow.report.map_frame import framed_map
from mdsflow.report.maps import frame_of
from mdsflow.report.raters import rater_stress_figure, rater_weights_figure
from mdsflow.report.scree import CHOICE_FIGURES, choice_figures
from mdsflow.report.text import valid_text, with_safe_titles
from mdsflow.report.theme import Spec
from mdsflow.results.figure_settings import shown_dimensions
from mdsflow.results.stacks import is_indscal, is_stack

if TYPE_CHECKING:
    import xarray as xr

FORMATS = ("svg", "pdf", "png")
MAP_FIGURES = ("map", "map_axes", "map_2d")

_FIT_FIGURES = {"shepard": shepard_figure, "object_stress": object_stress_figure, "rater_stress": rater_stress_figure}


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure that shows itself in a notebook. `spec` is its Vega-Lite specification."""

    spec: Spec

    def restyle(self, **changes: object) -> "Figure":
        """Return a copy with parts of the specification changed, such as `width`, `title` or `config`.

        A title that is plain text goes above the lines that say what a map is.
        """
        if isinstance(changes.get("title"), str) and "subtitle" in self.spec.get("title", {}):
            changes["title"] = {"text": changes["title"]}
        return Figure(_merged(self.spec, with_safe_titles(changes)))

    def render(self, kind: str) -> bytes:
        """Return the figure as SVG, PDF or PNG. No browser is needed."""
        import vl_convert

        if kind not in FORMATS:
            raise InputError(f"a figure cannot be saved as {quoted([kind])}. {suggestion(kind, FORMATS)}")
        svg = vl_convert.vegalite_to_svg(valid_text(self.spec), VEGA_LITE, allowed_base_urls=[])
        return svg_as(svg.encode(), kind)

    def save(self, path: str | Path) -> None:
        """Write the figure in the format that the path's suffix names. Log a warning if a font is lacking."""
        file = values.path(path)
        kind = file.suffix.lower().lstrip(".")
        file.write_bytes(self.render(kind))
        if kind != "svg" and (labels := self.undrawable()):
            logging.getLogger("mdsflow").warning(font_warning(labels))

    def undrawable(self) -> list[str]:
        """Return the texts, as shown, in which a PNG or PDF has boxes for characters that no installed font has."""
        from mdsflow.report.conversion import has_uncommon_characters, undrawable_texts

        if not has_uncommon_characters(json.dumps(self.spec, ensure_ascii=False)):
            return []
        return undrawable_texts(self.render("svg").decode())

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        frame = self.spec["concat"][0] if "concat" in self.spec else frame_of(self.spec)
        return f"<Figure, {frame['width']} by {frame['height']}>"


def svg_as(svg: bytes, kind: str) -> bytes:
    """Convert a rendered figure to one of the FORMATS."""
    if kind == "svg":
        return svg

    from mdsflow.report.conversion import svg_to_pdf, svg_to_png

    return svg_to_png(svg.decode()) if kind == "png" else svg_to_pdf(svg.decode())


def font_warning(labels: Iterable[str]) -> str:
    """Return the warning about what `Figure.undrawable` found, in one figure or several."""
    return (
        f"Some characters in {quoted(dict.fromkeys(labels))} are in no font on this machine, so PNG and PDF figures "
        "show boxes for them. Install a font that has them, such as Noto (on Debian and Ubuntu, the packages "
        "fonts-noto-core, fonts-noto-cjk and fonts-noto-color-emoji; without root, put its files in ~/.fonts), and "
        "write the figures again. SVG figures and the report keep the text, and use the viewer's fonts."
    )


def figure_names(result: "xr.Dataset", t: int) -> list[str]:
    """Return the figures that a result has, when its map in t dimensions is shown."""
    maps = ["map"]
    if t > 2:
        maps.append("map_axes")
    if t != 2 and 2 in result["dimensions"]:
        maps.append("map_2d")
    of_raters = ["rater_stress"] if is_stack(result) else []
    if is_indscal(result) and t > 1:
        of_raters.append("rater_weights")
    return [*choice_figures(result), *maps, "shepard", "object_stress", *of_raters]


def figure_of(result: "xr.Dataset", name: str, settings: FigureSettings, width: int | None = None) -> Figure:
    """Return one figure of a result. A map follows all the settings, and the others only its `dimensions`.

    `width` is for those others.
    """
    t = shown_dimensions(result, settings)
    names = figure_names(result, t)
    if name == "map_axes" and name not in names:
        raise InputError(f"{quoted([name])} goes with a map in 3 or more `dimensions`.")
    if name == "map_2d" and name not in names:
        raise InputError(f"{quoted([name])} goes with a map in 1 or in 3 or more `dimensions`, and needs a fit in 2.")
    if name == "rater_weights" and name not in names:
        raise InputError(f"{quoted([name])} needs `combine: indscal`, and a map in 2 or more `dimensions`.")
    if name not in names:
        raise InputError(f"this result has no figure {quoted([name])}. {suggestion(name, names)}")

    if name in MAP_FIGURES:
        spec = _map(result, name, settings, t)
    elif name in CHOICE_FIGURES:
        spec = choice_figures(result)[name](result)
    else:
        spec = rater_weights_figure(result, t, width) if name == "rater_weights" else _FIT_FIGURES[name](result, [t])
        lines = list(filter(None, [doubt_about(result, t), fit_heading(result, t)]))
        spec["title"] = {"text": lines, "fontSize": 12, "fontWeight": "normal", "anchor": "start", "frame": "group"}
    if width and name not in (*MAP_FIGURES, "rater_weights"):
        spec["width"] = width
    return Figure(json.loads(json.dumps(spec)))  # plain JSON, which shares no part with the theme


def _map(result: "xr.Dataset", name: str, settings: FigureSettings, t: int) -> Spec:
    """Return the map, a panel for each pair of its axes, or the best fit in 2 dimensions."""
    if name == "map_axes":
        panels = replace(settings, labels=False, arrows=False, species=0)  # small panels have no room for names
        panels = replace(panels, limits=None, width=None, height=None, panel_columns=None)
        return framed_map(MapContent(result, [t], panels, every_pair=True))
    if name == "map_2d":
        return framed_map(MapContent(result, [2], replace(settings, axes=(1, 2), limits=None)))
    return framed_map(MapContent(result, [t], settings))


def _merged(base: Mapping[str, object], changes: Mapping[str, object]) -> Spec:
    """Return `base` with the changes, merging the mappings that both have."""
    merged = dict(base)
    for key, change in changes.items():
        old = base.get(key)
        if isinstance(old, Mapping) and isinstance(change, Mapping):
            merged[key] = _merged(old, change)
        else:
            merged[key] = change
    return merged
