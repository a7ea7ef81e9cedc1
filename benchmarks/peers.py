"""One fit on one core, beside vegan's monoMDS (ordinal) and scikit-learn's smacof (ratio).

Usage: python benchmarks/peers.py [--avx2] [DATA...]

With --avx2, the kernels are compiled for a processor that has AVX2 but no AVX-512, and only monoMDS is run.
"""

import os
import sys

import numpy as np
import reference
from common import mono_mds, row, timed
from scipy.spatial.distance import squareform
from sklearn.manifold import smacof
from threadpoolctl import threadpool_limits

import mdsflow

SCORED = 200  # maps of each tool, at most


def ours(delta, t, model):
    """Time whole `sweep` calls, with more starts until one lasts a second."""
    starts = 8
    while True:
        seconds, result = timed(mdsflow.sweep, delta, t, starts, model=model, select=False, workers=1)
        if seconds >= 1:
            return seconds / starts, result.embedding.to_numpy()[0, 1:]
        starts = int(starts * 1.3 / seconds) + 1


def scikit_learn(delta, t):
    square, maps, total = squareform(delta), [], 0
    while total < 1 or len(maps) < 3:
        seconds, (points, _) = timed(smacof, square, n_components=t, n_init=1, random_state=len(maps))
        maps, total = [*maps, points], total + seconds
    return total / len(maps), maps


def compare(names, model, peer):
    row("Data", "Dimensions", "Peer, ms", "mdsflow, ms", "Times faster", "Peer's stress", "mdsflow's stress")
    ratios = []
    for name in names:
        delta = reference.real_data(name)
        for t in 2, 4:
            tools = peer(delta, t), ours(delta, t, model)
            stresses = [
                np.mean([reference.stress(delta, points, model) for points in maps[:SCORED]]) for _, maps in tools
            ]
            ratios.append(tools[0][0] / tools[1][0])
            row(
                name,
                t,
                *(f"{1000 * seconds:.4g}" for seconds, _ in tools),
                f"{ratios[-1]:.0f}",
                *(f"{stress:.5f}" for stress in stresses),
            )
    print(f"{model}: {np.exp(np.log(ratios).mean()):.1f} times faster (geometric mean), at least {min(ratios):.1f}\n")


if __name__ == "__main__":
    for_avx2 = "--avx2" in sys.argv
    if for_avx2:
        sys.argv.remove("--avx2")
        os.environ.update(NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES="")  # read when the first sweep imports Numba
    names = sys.argv[1:] or ["dune", "morse", "mite", "dietswap", "atlas1006", "digits"]
    mdsflow.sweep([3, 4, 5])
    with threadpool_limits(1):
        compare(names, "ordinal", lambda delta, t: mono_mds(delta, t, 4, 1))
        if not for_avx2:
            compare(names, "ratio", scikit_learn)
