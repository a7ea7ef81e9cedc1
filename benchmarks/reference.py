"""Stress by plain NumPy and SciPy, and the real data sets. Tests and benchmarks score every tool with this."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.optimize import isotonic_regression, nnls
from scipy.spatial.distance import pdist, squareform

SHARED = Path(os.environ.get("MDSFLOW_SHARED", Path(__file__).parents[2] / "shared"))


def real_data(name):
    """Return the condensed dissimilarities of a data set."""
    table = pd.read_csv(SHARED / "data" / f"{name}.csv", index_col=0).to_numpy(float)
    if name in ("dietswap", "atlas1006"):
        table = table / table.sum(axis=1, keepdims=True)
    if name in ("dune", "mite", "dietswap", "atlas1006"):
        return pdist(table, "braycurtis")
    return pdist(table) if name == "digits" else squareform(table, checks=False)


def disparities(delta, d, w, model="ordinal", ties="primary"):
    """Regress d on δ."""
    if model == "ratio":
        return delta * (w * d * delta).sum() / (w * delta * delta).sum()
    if model == "interval":
        slope, intercept = np.polyfit(delta, d, 1, w=np.sqrt(w))
        return intercept + slope * delta if slope >= 0 else np.full_like(d, np.average(d, weights=w))
    decade = 10 ** np.floor(np.log10(np.where(delta > 0, delta, 1)))
    values, tie = np.unique(np.round(np.round(delta / decade, 11) * decade / delta.max(), 14), return_inverse=True)
    if model == "spline":
        inner = np.quantile(values, [1 / 3, 2 / 3], method="weibull")
        knots = np.r_[[values[0]] * 3, inner, [values[-1]] * 3]
        rising = BSpline.design_matrix(values[tie], knots, 2).toarray()[:, ::-1].cumsum(axis=1)
        return rising @ nnls(rising * np.sqrt(w)[:, None], d * np.sqrt(w))[0]
    if ties == "secondary":
        mass = np.bincount(tie, w)
        return isotonic_regression(np.bincount(tie, w * d) / mass, weights=mass).x[tie]
    order, fitted = np.lexsort((d, tie)), np.empty_like(d)
    fitted[order] = isotonic_regression(d[order], weights=w[order]).x
    return fitted


def stress(delta, points, model="ordinal", ties="primary", weights=None):
    """Return Kruskal's stress-1."""
    w = np.ones_like(delta) if weights is None else weights
    known = ~np.isnan(delta) & (w > 0)
    d, w = pdist(points)[known], w[known]
    return np.sqrt((w * (d - disparities(delta[known], d, w, model, ties)) ** 2).sum() / (w * d * d).sum())
