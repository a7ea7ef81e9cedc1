"""Write the examples' data files. Run it from anywhere: python configs/make_data.py"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "data"
EARTH_RADIUS = 6371  # km
CITIES = {  # degrees north and east
    "Anchorage": (61.2, -149.9), "Auckland": (-36.8, 174.8), "Beijing": (39.9, 116.4), "Buenos Aires": (-34.6, -58.4),
    "Cairo": (30.0, 31.2), "Cape Town": (-33.9, 18.4), "Delhi": (28.6, 77.2), "Honolulu": (21.3, -157.9),
    "Jakarta": (-6.2, 106.8), "Lagos": (6.5, 3.4), "Lima": (-12.0, -77.0), "London": (51.5, -0.1),
    "Los Angeles": (34.1, -118.2), "Mexico City": (19.4, -99.1), "Moscow": (55.8, 37.6), "Nairobi": (-1.3, 36.8),
    "New York": (40.7, -74.0), "Perth": (-32.0, 115.9), "Reykjavík": (64.1, -21.9), "São Paulo": (-23.6, -46.6),
    "Sydney": (-33.9, 151.2), "Tokyo": (35.7, 139.7),
}  # fmt: skip


def cities():
    """Great-circle distances in km."""
    north, east = np.radians(list(CITIES.values())).T
    places = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=1)
    distances = EARTH_RADIUS * np.arccos(np.clip(places @ places.T, -1, 1))
    return pd.DataFrame(distances.round().astype(int), list(CITIES), list(CITIES))


def survey():
    """Counts of 50 species at 40 sites. Each species has a best moisture and a best nitrogen level."""
    rng = np.random.default_rng(4)
    sites, optima = rng.random((40, 2)), rng.uniform(-0.1, 1.1, (50, 2))
    closeness = np.exp(-np.square(sites[:, None] - optima).sum(axis=2) / (2 * 0.3**2))
    names = pd.Index([f"S{number:02}" for number in range(1, 41)], name="site")
    counts = pd.DataFrame(rng.poisson(rng.uniform(3, 10, 50) * closeness), names, [f"sp{i:02}" for i in range(1, 51)])
    variables = {
        "moisture": (15 + 50 * sites[:, 0] + rng.normal(0, 3, 40)).round(1),
        "nitrogen": (0.1 + 0.6 * sites[:, 1] + rng.normal(0, 0.04, 40)).round(2),
        "slope": rng.uniform(0, 12, 40).round(1),  # has no effect
        "management": np.array(["fallow", "mown", "grazed"])[
            np.digitize(sites[:, 1] + rng.normal(0, 0.1, 40), [0.35, 0.65])
        ],
    }
    return counts, pd.DataFrame(variables, names)


if __name__ == "__main__":
    four = [[0, 6, 6, 2.5], [6, 0, 9.5, 7.5], [6, 9.5, 0, 3.5], [2.5, 7.5, 3.5, 0]]
    tables = pd.DataFrame(four, list("ABCD"), list("ABCD")), cities(), *survey()
    for name, table in zip(("four_objects", "cities", "survey", "survey_sites"), tables, strict=True):
        table.to_csv(FOLDER / f"{name}.csv", lineterminator="\n")
