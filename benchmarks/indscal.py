"""One INDSCAL fit to Helm's colours on one core, and the best stress of the default starts.

Usage: python benchmarks/indscal.py
"""

import reference
from common import row, timed

import mdsflow

STARTS = 20

if __name__ == "__main__":
    stack = mdsflow.read(reference.SHARED / "data/helm.csv", combine="indscal")
    settings = {"combine": "indscal", "select": False, "workers": 1}
    mdsflow.sweep(stack, 2, 1, **settings)
    row("Model", "Dimensions", "Stress", "A sweep of one start, ms", f"A start among {STARTS}, ms")
    for model in "ratio", "ordinal":
        for t in 2, 3:
            alone = min(timed(mdsflow.sweep, stack, t, 1, model=model, **settings)[0] for _ in range(5))
            seconds, result = timed(mdsflow.sweep, stack, t, STARTS, model=model, **settings)
            row(model, t, f"{result.stress.min():.6f}", f"{1000 * alone:.0f}", f"{1000 * seconds / STARTS:.1f}")
