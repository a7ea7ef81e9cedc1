"""Hashes of values, from which every key and id is made."""

import hashlib
import json

import numpy as np


def fingerprint(*parts: object) -> str:
    """Return the SHA-256 of some arrays and JSON values. All NaNs are one value, and so are ±0."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"array{part.shape}".encode())
            flat = part.reshape(-1)
            for start in range(0, flat.size, 1 << 16):
                values = flat[start : start + (1 << 16)].astype("<f8") + 0.0
                values[np.isnan(values)] = np.nan
                digest.update(values.data)
        else:
            digest.update(json.dumps(part, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()
