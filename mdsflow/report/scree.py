"""The figures over dimensions: the scree plot and the held-out error."""

from typing import Any

import numpy as np

from mdsflow.report.theme import BLUE, GREY, INK, ORANGE, VERMILION, Spec, figure, number, rows, short

MOST_DOTS = 200  # starts; above this their spread is drawn


def scree_figure(result: Any) -> Spec:
    """Return every start's stress, the best, and the stress of shuffled data."""
    dimensions, stress = result["dimensions"].to_numpy(), result["stress"].to_numpy()
    x, y, starts = _dimension_axis(dimensions), number("stress", "Stress"), stress.shape[1]
    doubts = np.where(result["collapsed"], "collapsed", np.where(result["underdetermined"], "too few pairs", ""))
    best = rows(dimensions=dimensions.tolist(), stress=short(stress.min(axis=1)), doubt=doubts.tolist())
    series = {"Best start": BLUE, "Each start" if starts <= MOST_DOTS else "All starts: range, middle half": GREY}
    series |= {"Shuffled data": ORANGE} if "null_stress" in result else {}

    def colour(place: int) -> Spec:
        scale = {"domain": list(series), "range": list(series.values())}
        return {
            "datum": list(series)[place],
            "scale": scale,
            "legend": {"title": None, "symbolType": "circle", "symbolStrokeWidth": 0},
        }

    if starts <= MOST_DOTS:
        spread = dimensions[:, None] + (np.linspace(-0.17, 0.17, starts) if starts > 1 else 0)
        data = rows(
            dimensions=short(spread.ravel()), stress=short(stress.ravel()), start=list(range(starts)) * len(dimensions)
        )
        tooltip = [number("start"), number("stress")]
        layers = [
            {
                "data": data,
                "mark": {"type": "circle", "size": 16, "opacity": 0.6},
                "encoding": {"color": colour(1), "tooltip": tooltip},
            }
        ]
    else:
        layers = [
            {
                "data": rows(
                    dimensions=dimensions.tolist(),
                    stress=short(np.quantile(stress, low, axis=1)),
                    high=short(np.quantile(stress, 1 - low, axis=1)),
                ),
                "mark": {"type": "rule", "strokeWidth": width},
                "encoding": {"y2": {"field": "high"}, "color": colour(1)},
            }
            for low, width in ((0, 1.5), (0.25, 12))
        ]
    if "null_stress" in result:
        null = rows(dimensions=dimensions.tolist(), stress=short(result["null_stress"].to_numpy().mean(axis=1)))
        layers.append(
            {
                "data": null,
                "mark": {"type": "line", "strokeDash": [6, 4], "point": {"size": 18}},
                "encoding": {"color": colour(2)},
            }
        )
    fill = {"condition": {"test": "datum.doubt", "value": "white"}, "value": BLUE}
    layers += [
        {"data": best, "mark": "line", "encoding": {"color": colour(0)}},
        {
            "data": best,
            "mark": {"type": "point", "size": 55, "stroke": BLUE, "opacity": 1},
            "encoding": {"fill": fill, "tooltip": [number("dimensions"), number("stress")]},
        },
        *_ring(result, "stress", stress.min(axis=1)),
    ]
    if kinds := sorted(set(doubts.tolist()) - {""}):
        x["title"] = f"Dimensions (hollow: {' or '.join(kinds)})"
    return figure(420, 280, encoding={"x": x, "y": y}, layer=layers)


def held_out_figure(result: Any) -> Spec:
    """Return the held-out error, give or take one standard error."""
    dimensions = result["dimensions"].to_numpy()
    error, uncertainty = result["held_out_error"].to_numpy(), result["held_out_uncertainty"].to_numpy()
    data = rows(
        dimensions=dimensions.tolist(),
        error=short(error),
        low=short(np.maximum(error - uncertainty, 0)),
        high=short(error + uncertainty),
    )
    layers = [
        {
            "mark": {"type": "rule", "color": BLUE, "strokeWidth": 1.5},
            "encoding": {"y": number("low"), "y2": {"field": "high"}},
        },
        {
            "mark": {"type": "line", "color": BLUE, "point": {"color": BLUE, "size": 55}},
            "encoding": {"tooltip": [number("dimensions"), number("error")]},
        },
        *_ring(result, "error", error),
    ]
    if error.max() > 0.7:
        constant = rows(dimensions=[dimensions[0] - 0.4, dimensions[-1] + 0.4], error=[1, 1], note=["", "a constant"])
        layers += [
            {"data": constant, "mark": {"type": "line", "color": ORANGE, "strokeDash": [6, 4]}},
            {
                "data": constant,
                "mark": {"type": "text", "align": "right", "dy": -8, "color": INK},
                "encoding": {"text": {"field": "note"}},
            },
        ]
    return figure(
        420,
        280,
        data=data,
        encoding={"x": _dimension_axis(dimensions), "y": number("error", "Held-out error")},
        layer=layers,
    )


def _dimension_axis(dimensions: Any) -> Spec:
    scale = {"domain": [dimensions[0] - 0.5, dimensions[-1] + 0.5], "nice": False, "zero": False}
    return number(
        "dimensions", "Dimensions", scale=scale, axis={"values": dimensions.tolist(), "format": "d", "grid": False}
    )


def _ring(result: Any, field: str, values: Any) -> list[Spec]:
    """Return a ring around the recommended dimensionality."""
    if not (t := result.attrs.get("recommended_dimensions")):
        return []
    point = {"dimensions": t, field: float(values[result["dimensions"].to_numpy() == t][0])}
    return [
        {
            "data": {"values": [point]},
            "mark": {"type": "point", "size": 330, "stroke": VERMILION, "strokeWidth": 2, "opacity": 1},
        }
    ]
