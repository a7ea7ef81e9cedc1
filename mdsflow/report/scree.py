"""The figures over dimensions: the scree plot, the evidence for the choice, and the held-out error."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array
from mdsflow.core.wording import mark_of
from mdsflow.report.theme import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    Spec,
    chart,
    inline_data,
    quantitative,
    rounded,
)
from mdsflow.results.stacks import is_indscal
from mdsflow.results.variables import fitted_dimensions, of_best_starts, starts_were_sampled

if TYPE_CHECKING:
    import xarray as xr

MOST_DOTS = 200  # starts; above this their spread is drawn

_WIDTH = 420
_HEIGHT = 280
_DOT_SPREAD = 0.17  # dimensions to either side, so that equal stresses do not hide each other
_BAR_WIDTH = 28
_PALE_BLUE = "#c6dff0"
_SIGNS = {
    "half_agreement": "One half's map predicts the other half",
    "half_replication": "Both halves' maps share all their axes",
    "last_axis_width": "Width of the narrowest axis",
}
_NEAR_CONSTANT = 0.7  # a held-out error from which the error of a constant, 1, is drawn too


def scree_figure(result: "xr.Dataset") -> Spec:
    """Return every start's stress, the best, and the stress of shuffled data."""
    dimensions = result["dimensions"].to_numpy()
    stress = result["stress"].to_numpy()
    best_stress = of_best_starts(result, "stress")
    doubts = list(map(mark_of, result["collapsed"].to_numpy(), result["underdetermined"].to_numpy()))

    show_each_start = stress.shape[1] <= MOST_DOTS
    starts = "Each start" if show_each_start else "All starts: range, middle half"
    series = {"Best start": BLUE, starts: GREY}
    if "null_stress" in result:
        series["Shuffled data"] = ORANGE

    start_layers = _start_dots if show_each_start else _start_ranges
    layers = start_layers(dimensions, stress, _series_colour(starts, series))
    if "null_stress" in result:
        layers.append(_null_line(result, _series_colour("Shuffled data", series)))
    layers += _best_line(dimensions, best_stress, doubts, _series_colour("Best start", series))
    layers += _recommendation_ring(result, "stress", best_stress)

    x = _dimension_axis(dimensions)
    if any(doubts):
        x["title"] = f"Dimensions (hollow: {' or '.join(sorted(set(doubts) - {''}))})"
    title = "Stress of the sample" if starts_were_sampled(result) else "Stress"
    y = quantitative("stress", "Stress over the raters" if is_indscal(result) else title)
    return chart(_WIDTH, _HEIGHT, encoding={"x": x, "y": y}, layer=layers)


def evidence_figure(result: "xr.Dataset") -> Spec:
    """Return the probability of each dimensionality as bars, and the signs behind it as lines."""
    dimensions = result["dimensions"].to_numpy()
    signs = {title: result[name].to_numpy() for name, title in _SIGNS.items() if name in result}
    series = {"Probability": _PALE_BLUE} | dict(zip(signs, (BLUE, GREEN), strict=False))

    def layer(title: str, values: Array, mark: Spec) -> Spec:
        data = inline_data(dimensions=dimensions.tolist(), value=rounded(values))
        tooltip = [quantitative("dimensions"), quantitative("value", title, format=".2f")]
        colour = _series_colour(title, series, columns=1, labelLimit=0)
        return {"data": data, "mark": mark, "encoding": {"color": colour, "tooltip": tooltip}}

    probability = result["choice_probability"].to_numpy()
    bars = {"type": "bar", "width": min(_BAR_WIDTH, _WIDTH / (2 * (dimensions[-1] - dimensions[0] + 1)))}
    layers = [layer("Probability", probability, bars)]
    layers += [layer(title, values, {"type": "line", "point": {"size": 45}}) for title, values in signs.items()]
    y = quantitative("value", "Probability, and strength of each sign", scale={"domainMax": 1})
    return chart(_WIDTH, _HEIGHT, encoding={"x": _dimension_axis(dimensions), "y": y}, layer=layers)


def held_out_figure(result: "xr.Dataset") -> Spec:
    """Return the held-out error, give or take one standard error."""
    dimensions = result["dimensions"].to_numpy()
    error = result["held_out_error"].to_numpy()
    uncertainty = result["held_out_uncertainty"].to_numpy()
    data = inline_data(
        dimensions=dimensions.tolist(),
        error=rounded(error),
        low=rounded(np.maximum(error - uncertainty, 0)),
        high=rounded(error + uncertainty),
    )
    error_bars = {
        "mark": {"type": "rule", "color": BLUE, "strokeWidth": 1.5},
        "encoding": {"y": quantitative("low"), "y2": {"field": "high"}},
    }
    line = {
        "mark": {"type": "line", "color": BLUE, "point": {"color": BLUE, "size": 55}},
        "encoding": {"tooltip": [quantitative("dimensions"), quantitative("error")]},
    }
    layers = [error_bars, line, *_recommendation_ring(result, "error", error)]
    if error.max() > _NEAR_CONSTANT:
        layers += _constant_line(dimensions)
    encoding = {"x": _dimension_axis(dimensions), "y": quantitative("error", "Held-out error")}
    return chart(_WIDTH, _HEIGHT, data=data, encoding=encoding, layer=layers)


# By name, the variable that each figure shows and the function that draws it.
CHOICE_FIGURES = {
    "scree": ("stress", scree_figure),
    "evidence": ("choice_probability", evidence_figure),
    "held_out": ("held_out_error", held_out_figure),
}


def choice_figures(result: "xr.Dataset") -> "dict[str, Callable[[xr.Dataset], Spec]]":
    """Return, by name, how to draw each figure over dimensions that a result has."""
    return {name: draw for name, (variable, draw) in CHOICE_FIGURES.items() if variable in result}


def _dimension_axis(dimensions: Array) -> Spec:
    return quantitative(
        "dimensions",
        "Dimensions",
        scale={"domain": [dimensions[0] - 0.5, dimensions[-1] + 0.5], "nice": False, "zero": False},
        axis={"values": dimensions.tolist(), "format": "d", "grid": False},
    )


def _series_colour(name: str, series: dict[str, str], **legend: object) -> Spec:
    """Return the encoding that gives a layer its colour and its entry in the legend."""
    return {
        "datum": name,
        "scale": {"domain": list(series), "range": list(series.values())},
        "legend": {"title": None, "symbolType": "circle", "symbolStrokeWidth": 0, **legend},
    }


def _start_dots(dimensions: Array, stress: Array, colour: Spec) -> list[Spec]:
    starts = stress.shape[1]
    shifts = np.linspace(-_DOT_SPREAD, _DOT_SPREAD, starts) if starts > 1 else np.zeros(1)
    data = inline_data(
        dimensions=rounded((dimensions[:, None] + shifts).ravel()),
        stress=rounded(stress.ravel()),
        start=list(range(starts)) * len(dimensions),
    )
    dots = {
        "data": data,
        "mark": {"type": "circle", "size": 16, "opacity": 0.6},
        "encoding": {"color": colour, "tooltip": [quantitative("start"), quantitative("stress")]},
    }
    return [dots]


def _start_ranges(dimensions: Array, stress: Array, colour: Spec) -> list[Spec]:
    """Return a thin line over the range of the starts' stress, and a thick one over its middle half."""

    def between(low: float, high: float, stroke_width: float) -> Spec:
        data = inline_data(
            dimensions=dimensions.tolist(),
            stress=rounded(np.quantile(stress, low, axis=1)),
            high=rounded(np.quantile(stress, high, axis=1)),
        )
        return {
            "data": data,
            "mark": {"type": "rule", "strokeWidth": stroke_width},
            "encoding": {"y2": {"field": "high"}, "color": colour},
        }

    return [between(0, 1, stroke_width=1.5), between(0.25, 0.75, stroke_width=12)]


def _null_line(result: "xr.Dataset", colour: Spec) -> Spec:
    mean_stress = result["null_stress"].to_numpy().mean(axis=1)
    return {
        "data": inline_data(dimensions=fitted_dimensions(result), stress=rounded(mean_stress)),
        "mark": {"type": "line", "strokeDash": [6, 4], "point": {"size": 18}},
        "encoding": {"color": colour},
    }


def _best_line(dimensions: Array, stress: Array, doubts: list[str], colour: Spec) -> list[Spec]:
    """Return the line through the best stresses, and its points, which are hollow where a map is in doubt."""
    data = inline_data(dimensions=dimensions.tolist(), stress=rounded(stress), doubt=doubts)
    line = {"data": data, "mark": "line", "encoding": {"color": colour}}
    points = {
        "data": data,
        "mark": {"type": "point", "size": 55, "stroke": BLUE, "opacity": 1},
        "encoding": {
            "fill": {"condition": {"test": "datum.doubt", "value": "white"}, "value": BLUE},
            "tooltip": [quantitative("dimensions"), quantitative("stress")],
        },
    }
    return [line, points]


def _constant_line(dimensions: Array) -> list[Spec]:
    """Return a line at the error of predicting a constant, and its name."""
    data = inline_data(dimensions=[dimensions[0] - 0.4, dimensions[-1] + 0.4], error=[1, 1], note=["", "a constant"])
    line = {"data": data, "mark": {"type": "line", "color": ORANGE, "strokeDash": [6, 4]}}
    note = {
        "data": data,
        "mark": {"type": "text", "align": "right", "dy": -8, "color": INK},
        "encoding": {"text": {"field": "note"}},
    }
    return [line, note]


def _recommendation_ring(result: "xr.Dataset", field: str, values: Array) -> list[Spec]:
    """Return a ring around the recommended dimensionality, if there is one."""
    t = result.attrs.get("recommended_dimensions")
    if not t:
        return []
    value = values[result["dimensions"].to_numpy() == t].item()
    ring = {
        "data": {"values": [{"dimensions": t, field: value}]},
        "mark": {"type": "point", "size": 330, "stroke": VERMILION, "strokeWidth": 2, "opacity": 1},
    }
    return [ring]
