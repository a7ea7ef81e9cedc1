"""Classical (Torgerson) scaling, without an n by n array."""

import numpy as np

from mdsflow.core.types import Array, Dissimilarities
from mdsflow.solver.jit import entry, frozen
from mdsflow.solver.lanes import aligned, filled, load, store
from mdsflow.solver.pointers import bare, is_set

_DEPTH = 7


def classical_scaling(source: Dissimilarities, t: int, rms: float, stop: Array) -> Array:
    """Return the leading t axes of B = -J δ² J / 2, in units of `rms`, the typical δ.

    A missing pair counts as the typical δ, and one of less than the median weight is drawn towards
    it in proportion. The axes come from a block Krylov space, which is exact for small n and where
    B has low rank. An axis whose eigenvalue is not positive is left at zero.
    """
    n, width = len(source.labels), -(-(t + 2) // 8) * 8
    trust = np.empty(0)
    if source.weights is not None:
        trust = np.minimum(source.weights / np.median(source.weights[source.weights > 0]), 1)
    block, product = aligned(2 * n * width).reshape(2, n, width)
    fresh, basis, images = np.random.default_rng(0).standard_normal((n, width)), np.empty((n, 0)), np.empty((n, 0))
    while basis.shape[1] < min(n, _DEPTH * width):
        fresh = np.linalg.qr(np.hstack([basis, fresh]))[0][:, basis.shape[1] :]
        block[:], product[:] = 0, 0
        block[:, : fresh.shape[1]] = centred = fresh - fresh.mean(axis=0)
        _multiply(frozen(source.delta), trust, 1 / rms, n, width, block, product, stop)
        image = (centred - (product - product.mean(axis=0))[:, : fresh.shape[1]]) / 2
        basis, images, fresh = np.hstack([basis, fresh]), np.hstack([images, image]), image
    values, vectors = np.linalg.eigh(basis.T @ images)
    values, vectors = values[::-1][:t], vectors[:, ::-1][:, :t]
    return basis @ vectors * np.sqrt(np.where(values > 1e-13 * values[0], values, 0))


@entry
def _multiply(
    delta: Array, trust: Array, unit: float, n: int, width: int, block: Array, product: Array, stop: Array
) -> None:
    """Add E · block to the product, where E holds δ² - 1 for the known pairs and 0 for the rest."""
    weighted, delta, trust, block, product, at = trust.size > 0, bare(delta), bare(trust), bare(block), bare(product), 0
    for i in range(n):
        if is_set(bare(stop)):
            return
        for part in range(0, width, 8):
            own, sums = load(block, i * width + part, 8), filled(0.0, 8)
            for j in range(i + 1, n):
                excess = (delta[at + j - i - 1] * unit) ** 2 - 1
                excess = 0.0 if np.isnan(excess) else excess * trust[at + j - i - 1] if weighted else excess
                sums += load(block, j * width + part, 8) * excess
                store(product, j * width + part, load(product, j * width + part, 8) + own * excess)
            store(product, i * width + part, load(product, i * width + part, 8) + sums)
        at += n - i - 1
