"""The settings that each public function takes, for editors and type checkers.

Written by docs/make_reference.py. Edit the declarations, and run that.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict


class ExportKeywords(TypedDict, total=False):
    axes: str | Sequence[int] | None
    color: str | None
    shape: str | None
    facet: str | None
    path: str | None
    order: str | None
    outline: str | None
    coverage: float | None
    levels: str | Sequence[str] | None
    species: int | bool | None
    labels: bool | None
    arrows: bool | None
    regions: bool | None
    highlight: str | Sequence[str] | None
    limits: str | Sequence[float] | None
    width: int | None
    height: int | None
    panel_columns: int | None


class PlaceKeywords(TypedDict, total=False):
    kind: str | None
    objects: str | None
    columns: str | Sequence[str] | None
    id: str | Sequence[str] | None
    rater: str | None
    blanks: str | None
    negatives: str | None
    greatest: float | None
    symmetrize: str | None
    labels: str | None
    diagonal: bool | None
    decimal: str | None
    sheet: str | None
    layer: str | None
    encoding: str | None
    taxonomy: str | Path | None


class PlotKeywords(TypedDict, total=False):
    axes: str | Sequence[int] | None
    color: str | None
    shape: str | None
    facet: str | None
    path: str | None
    order: str | None
    outline: str | None
    coverage: float | None
    levels: str | Sequence[str] | None
    species: int | bool | None
    labels: bool | None
    arrows: bool | None
    regions: bool | None
    highlight: str | Sequence[str] | None
    limits: str | Sequence[float] | None
    width: int | None
    height: int | None
    panel_columns: int | None


class ReadKeywords(TypedDict, total=False):
    columns: str | Sequence[str] | None
    id: str | Sequence[str] | None
    rater: str | None
    blanks: str | None
    negatives: str | None
    greatest: float | None
    symmetrize: str | None
    labels: str | None
    diagonal: bool | None
    decimal: str | None
    sheet: str | None
    layer: str | None
    encoding: str | None
    transform: str | Sequence[str] | None
    pseudocount: float | None
    stepacross: bool | None
    exclude: str | Sequence[str] | None
    where: Mapping[str, object] | str | Sequence[str] | None
    min_total: float | None
    min_prevalence: float | None
    rarefy: int | None
    rarefy_seed: int | None
    taxonomy: str | Path | None
    rank: str | None
    tree: str | Path | None
    similarity: str | None


class RunKeywords(TypedDict, total=False):
    input: str | Path | Sequence[str | Path] | None
    kind: str | Sequence[str] | None
    objects: str | Sequence[str] | None
    columns: str | Sequence[str] | None
    id: str | Sequence[str] | None
    rater: str | Sequence[str] | None
    blanks: str | Sequence[str] | None
    negatives: str | Sequence[str] | None
    greatest: float | Sequence[float] | None
    symmetrize: str | Sequence[str] | None
    labels: str | Sequence[str] | None
    diagonal: bool | Sequence[bool] | None
    decimal: str | Sequence[str] | None
    sheet: str | Sequence[str] | None
    layer: str | Sequence[str] | None
    encoding: str | Sequence[str] | None
    distance: str | Sequence[str] | None
    transform: str | Sequence[str] | None
    pseudocount: float | Sequence[float] | None
    stepacross: bool | Sequence[bool] | None
    exclude: str | Sequence[str] | None
    where: Mapping[str, object] | str | Sequence[str] | None
    min_total: float | Sequence[float] | None
    min_prevalence: float | Sequence[float] | None
    rarefy: int | Sequence[int] | None
    rarefy_seed: int | Sequence[int] | None
    taxonomy: str | Path | Sequence[str | Path] | None
    rank: str | Sequence[str] | None
    tree: str | Path | Sequence[str | Path] | None
    similarity: str | Sequence[str] | None
    metadata: str | Path | Sequence[str | Path] | None
    metadata_sheet: str | Sequence[str] | None
    color: str | Sequence[str] | None
    categories: str | Sequence[str] | None
    strata: str | Sequence[str] | None
    terms: str | Sequence[str] | None
    by: str | Sequence[str] | None
    test_permutations: int | Sequence[int] | None
    figure_dimensions: int | Sequence[int] | None
    axes: str | Sequence[int] | None
    shape: str | Sequence[str] | None
    facet: str | Sequence[str] | None
    path: str | Sequence[str] | None
    order: str | Sequence[str] | None
    outline: str | Sequence[str] | None
    coverage: float | Sequence[float] | None
    levels: str | Sequence[str] | None
    species: int | bool | Sequence[int | bool] | None
    figure_labels: bool | Sequence[bool] | None
    arrows: bool | Sequence[bool] | None
    regions: bool | Sequence[bool] | None
    highlight: str | Sequence[str] | None
    target: str | Path | Sequence[str | Path] | None
    limits: str | Sequence[float] | None
    width: int | Sequence[int] | None
    height: int | Sequence[int] | None
    panel_columns: int | Sequence[int] | None
    name: str | None
    weights: str | Path | Sequence[str | Path] | None
    initial: str | Path | Sequence[str | Path] | None
    model: str | Sequence[str] | None
    ties: str | Sequence[str] | None
    combine: str | Sequence[str] | None
    dimensions: int | str | Iterable[int] | None
    starts: int | Sequence[int] | None
    sample: int | str | Sequence[int | str] | None
    seed: int | Sequence[int] | None
    tolerance: float | Sequence[float] | None
    max_iterations: int | Sequence[int] | None
    select: bool | Sequence[bool] | None
    rule: str | Sequence[str] | None
    threshold: float | Sequence[float] | None
    permutations: int | Sequence[int] | None
    resamples: int | Sequence[int] | None
    store: str | Path | None
    export: str | Path | None
    reports: bool | None
    workers: int | None
    memory: int | str | None
    scheduler: str | None


class SweepKeywords(TypedDict, total=False):
    model: str | None
    ties: str | None
    combine: str | None
    sample: int | str | None
    seed: int | None
    tolerance: float | None
    max_iterations: int | None
    select: bool | None
    rule: str | None
    threshold: float | None
    permutations: int | None
    resamples: int | None
    workers: int | None
    memory: int | str | None
    kind: str | None
    objects: str | None
    columns: str | Sequence[str] | None
    id: str | Sequence[str] | None
    rater: str | None
    blanks: str | None
    negatives: str | None
    greatest: float | None
    symmetrize: str | None
    labels: str | None
    diagonal: bool | None
    decimal: str | None
    sheet: str | None
    layer: str | None
    encoding: str | None
    distance: str | None
    transform: str | Sequence[str] | None
    pseudocount: float | None
    stepacross: bool | None
    exclude: str | Sequence[str] | None
    where: Mapping[str, object] | str | Sequence[str] | None
    min_total: float | None
    min_prevalence: float | None
    rarefy: int | None
    rarefy_seed: int | None
    taxonomy: str | Path | None
    rank: str | None
    tree: str | Path | None
    similarity: str | None
