"""The sizes of large reports. A small run is padded with made-up objects, since a page's size depends on no fit.

Usage: python benchmarks/pages.py
"""

import numpy as np
import pandas as pd
from common import row, run_parts

import mdsflow
from mdsflow.report.page import report_page
from mdsflow.results.schema import declared, words


def survey(n):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((n, 7)) * np.arange(7, 0, -1)).rename("s{}".format)
    return table, pd.DataFrame({"side": np.where(table[0] > 0, "east", "west"), "depth": table[1]})


def sampled_run(n=300, sample=60):
    table, metadata = survey(n)
    return mdsflow.sweep(
        table, "1-6", 1, select=False, distance="euclidean", model="ratio", sample=sample, metadata=metadata
    )


def enlarged(result, n):
    """Add made-up objects up to n. The last, "far", lies far out on every axis."""
    own = result.full_map.to_numpy()
    full = own.std(axis=1, keepdims=True) * np.random.default_rng(1).standard_normal((6, n, 6))
    fitted = own.shape[1]
    full[:, :fitted] = own
    full[:, -1] = 5 * np.abs(own).max(axis=1)
    labels = [*result.full_object.to_numpy(), *(f"m{place}" for place in range(n - fitted - 1)), "far"]
    values = {"full_map": full, "full_metadata": result.full_metadata.to_numpy()[np.arange(n) % fitted]}
    return result.drop_dims("full_object").assign(declared(values)).assign_coords(full_object=words(labels))


def unsampled(result, n, numbers=10):
    """Make up a run that fitted all of n objects, with an identifier and many numbers as metadata."""
    rng = np.random.default_rng(2)
    whole = result.drop_dims(["full_object", "level"]).drop_vars(["sample_map", "full_stress", "full_stress_error"])
    whole = whole.isel(object=np.arange(n) % result.sizes["object"], variable=[0, 0, *[1] * numbers])
    labels = [f"sample-{place:06}" for place in range(n)]
    metadata = whole.metadata.to_numpy().copy()
    metadata[:, 1] = labels
    metadata[:, 2:] = rng.random((n, numbers)).round(6).astype(str)
    embedding = whole.embedding.to_numpy() + rng.standard_normal(whole.embedding.shape)
    names = ["side", "name", *(f"number{place}" for place in range(numbers))]
    whole = whole.assign_coords(object=words(labels), variable=words(names))
    return whole.assign(declared({"metadata": metadata, "embedding": embedding}))


def sizes(_):
    def report(title, result):
        row(title, f"{len(report_page(result, 'survey').encode()) / 1e6:.1f} MB")

    result = sampled_run(2000, 400)
    report("A million objects, with a sample of 400", enlarged(result, 1_000_000))
    report("20,000 objects, all fitted, with 12 columns of metadata", unsampled(result, 20_000))


if __name__ == "__main__":
    run_parts(sizes)
