"""Classical (Torgerson) scaling, without an n by n array."""

import math

import numpy as np

from mdsflow.core.compiling.jit import entry, frozen
from mdsflow.core.compiling.pointers import as_pointers, is_set
from mdsflow.core.compiling.simd import WIDTH, aligned_zeros, broadcast, load, store
from mdsflow.core.types import Array, Dissimilarities

_KRYLOV_BLOCKS = 7  # each costs one pass over the pairs
_OVERSAMPLING = 2  # a block has at least this many vectors more than the axes wanted
_ZERO_EIGENVALUE = 1e-13  # as a share of the largest: rounding error


def classical_scaling(source: Dissimilarities, t: int, rms: float, stop: Array) -> Array:
    """Return the leading t axes of B = -J δ² J / 2, in units of `rms`, the typical δ.

    A missing pair counts as the typical δ, and one of less than the median weight is drawn towards
    it in proportion. The axes come from a block Krylov space, which is exact for small n and where
    B has low rank. An axis whose eigenvalue is not positive is left at zero.
    """
    n = len(source.labels)
    width = math.ceil((t + _OVERSAMPLING) / WIDTH) * WIDTH
    weight = np.empty(0)
    if source.weights is not None:
        weight = np.minimum(source.weights / np.median(source.weights[source.weights > 0]), 1)

    padded, product = aligned_zeros(2 * n * width).reshape(2, n, width)
    basis = np.empty((n, 0))
    images = np.empty((n, 0))  # B @ basis
    block = np.random.default_rng(0).standard_normal((n, width))
    while basis.shape[1] < min(n, _KRYLOV_BLOCKS * width):
        block = np.linalg.qr(np.hstack([basis, block]))[0][:, basis.shape[1] :]
        centred = block - block.mean(axis=0)
        padded[:] = 0
        padded[:, : block.shape[1]] = centred
        product[:] = 0
        _multiply(frozen(source.delta), weight, 1 / rms, n, width, padded, product, stop)
        image = (centred - (product - product.mean(axis=0))[:, : block.shape[1]]) / 2  # B = (J - J E J) / 2
        basis = np.hstack([basis, block])
        images = np.hstack([images, image])
        block = image

    # Rayleigh-Ritz: the eigenvectors of B within that space.
    values, vectors = np.linalg.eigh(basis.T @ images)
    values = values[::-1][:t]
    vectors = vectors[:, ::-1][:, :t]
    return basis @ vectors * np.sqrt(np.where(values > _ZERO_EIGENVALUE * values[0], values, 0))


@entry
def _multiply(
    delta: Array, weight: Array, unit: float, n: int, width: int, block: Array, product: Array, stop: Array
) -> None:
    """Add E @ block to the product, where E holds w (δ² - 1) for the known pairs and 0 for the rest."""
    weighted = weight.size > 0
    delta, weight = as_pointers(delta), as_pointers(weight)
    block, product = as_pointers(block), as_pointers(product)
    row_start = 0
    for i in range(n):
        if is_set(as_pointers(stop)):
            return
        for column in range(0, width, WIDTH):
            at_i = i * width + column
            block_i = load(block, at_i, WIDTH)
            sums = broadcast(0.0, WIDTH)
            for j in range(i + 1, n):
                pair = row_start + j - i - 1
                element = (delta[pair] * unit) ** 2 - 1
                if np.isnan(element):
                    element = 0.0
                elif weighted:
                    element *= weight[pair]
                at_j = j * width + column
                sums += load(block, at_j, WIDTH) * element
                store(product, at_j, load(product, at_j, WIDTH) + block_i * element)
            store(product, at_i, load(product, at_i, WIDTH) + sums)
        row_start += n - i - 1
