"""The scikit-learn adapter."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from mdsflow.api.best import best
from mdsflow.api.place import place
from mdsflow.api.sweep import sweep
from mdsflow.config.settings import USUAL_STARTS, Sweep
from mdsflow.core.extras import require_extra
from mdsflow.core.sampled import SAMPLE_ABOVE
from mdsflow.core.types import Array, Model, Ties

require_extra("sklearn", "sklearn", "`mdsflow.MDS`")

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin  # noqa: E402
from sklearn.utils import gen_batches  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_non_negative, check_random_state, validate_data  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sklearn.utils import Tags

_ALIASES = {"manhattan": "cityblock"}  # scikit-learn's names for SciPy's distances
_TAKE_GAPS = ("precomputed", "correlation", "euclidean", "gower")
_SEEDS = 2**31 - 1  # the range that scikit-learn's own estimators draw seeds from
_PLACED_CELLS = 1 << 24  # of new rows, or of their dissimilarities to the old ones, at a time


class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Multidimensional scaling that minimises Kruskal's stress-1.

    Parameters
    ----------
    n_components : int or "auto"
        The dimensionality. "auto" sweeps 1 to `max_components` and takes the recommended one.
    metric : str
        A distance between feature rows, which may be sparse, or "precomputed" for a square matrix of dissimilarities.
    model, ties, starts, sample
        As in `mdsflow.sweep`.
    max_components : int
        The greatest dimensionality that "auto" tries.
    random_state : int, RandomState or None
        The seed.
    n_jobs : int or None
        Threads. None or -1 takes all cores. The result does not depend on it.

    Attributes
    ----------
    embedding_, stress_, n_components_, n_iter_
        The best map of all rows, its stress, its dimensionality and its iterations.
    result_ : xarray.Dataset
        The whole sweep.

    Examples
    --------
    >>> corners = [[0, 0], [6, 0], [0, 8], [6, 8]]
    >>> estimator = mdsflow.MDS(model="ratio").fit(corners)
    >>> abs(estimator.embedding_[0]).round(3).tolist()
    [4.0, 3.0]
    >>> abs(estimator.transform([[3, 4]])).round(3).tolist()
    [[0.0, 0.0]]
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] = 2,
        *,
        metric: str = "euclidean",
        model: Model = Sweep.model,
        ties: Ties = Sweep.ties,
        starts: int = USUAL_STARTS,
        sample: int | Literal["all"] | None = None,
        max_components: int = max(Sweep.dimensions),
        random_state: int | np.random.RandomState | None = Sweep.seed,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.model = model
        self.ties = ties
        self.starts = starts
        self.sample = sample
        self.max_components = max_components
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: "ArrayLike", y: object = None) -> Self:
        """Fit the map of feature rows, or of a matrix of dissimilarities. `y` is ignored."""
        self.result_ = sweep(
            self._validated(X, reset=True, least_rows=3),
            range(1, self.max_components + 1) if self.n_components == "auto" else [self.n_components],
            self.starts,
            distance=None if self.metric == "precomputed" else _ALIASES.get(self.metric, self.metric),
            model=self.model,
            ties=self.ties,
            sample=self.sample,
            seed=self._seed(),
            select=self.n_components == "auto",
            resamples=0,
            workers=self.n_jobs if self.n_jobs and self.n_jobs > 0 else None,
        )
        self.embedding_: Array = best(self.result_).to_numpy(copy=True)
        self.n_components_: int = self.embedding_.shape[1]
        self._n_features_out = self.n_components_
        fits = self.result_.sel(dimensions=self.n_components_)
        best_fit = fits.sel(start=int(fits["best_start"]))
        self.stress_ = float(best_fit.get("full_stress", best_fit["stress"]))
        self.n_iter_ = max(int(best_fit["iterations"]), 1)  # scikit-learn asks for at least one
        return self

    def fit_transform(self, X: "ArrayLike", y: object = None) -> Array:
        """Fit, and return the map."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: "ArrayLike") -> Array:
        """Place new rows on the fitted map, as `mdsflow.place` does. Without a sample, old rows get their own places.

        Under "precomputed" the rows hold dissimilarities to the old objects.
        """
        check_is_fitted(self)
        rows = self._validated(X, reset=False, least_rows=1)
        kind: Literal["table", "dissimilarities"] = "table" if "table" in self.result_ else "dissimilarities"
        count, variables = rows.shape
        step = max(_PLACED_CELLS // max(variables, self.result_.sizes["object"]), 1)
        frames = [place(self.result_, rows[part], self.n_components_, kind=kind) for part in gen_batches(count, step)]
        return np.vstack([frame.drop(columns="stress") for frame in frames])

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(_SEEDS))

    def _validated(self, X: "ArrayLike", *, reset: bool, least_rows: int) -> Array:
        is_matrix = self.metric == "precomputed"
        if is_matrix and reset and isinstance(X, np.memmap) and X.ndim == 2 and len(X) > SAMPLE_ABOVE:
            validate_data(self, X, skip_check_array=True)  # `sweep` checks it, a part at a time
            return X
        rows: Array = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=False if is_matrix else "csr",
            dtype=np.float64,
            ensure_all_finite="allow-nan" if self.metric in _TAKE_GAPS else True,
            ensure_min_samples=least_rows,
        )
        if is_matrix:
            check_non_negative(np.fmin.reduce(rows, axis=None, initial=0, keepdims=True), "MDS")
        return rows

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.input_tags.allow_nan = self.metric in _TAKE_GAPS
        return tags
