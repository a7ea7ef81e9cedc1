"""How often default settings come within 0.1% of the best known stress, over seeds.

Usage: python benchmarks/minima.py [SEEDS]
"""

import sys

import pandas as pd
import reference

import mdsflow

if __name__ == "__main__":
    seeds, gaps = int(sys.argv[1]) if sys.argv[1:] else 10, []
    for (name, model), known in pd.read_csv(reference.SHARED / "data/best_known.csv").groupby(["data", "model"]):
        delta = reference.real_data(name)
        for seed in range(seeds):
            best = mdsflow.sweep(delta, known["dimensions"], model=model, seed=seed, select=False).stress.min("start")
            gaps += [
                (name, model, t, seed, gap)
                for t, gap in zip(known["dimensions"], best.values / known["stress"] - 1, strict=True)
            ]
    gaps = pd.DataFrame(gaps, columns=["data", "model", "dimensions", "seed", "gap"])
    print(
        f"Within 0.1%: {(gaps.gap <= 0.001).sum()} of {len(gaps)}. Seed 0's largest gap: "
        f"{gaps.gap[gaps.seed == 0].max():.3%}"
    )
    print(gaps[gaps.gap > 0.001].to_string())
