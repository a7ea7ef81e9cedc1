"""Every variable of a result, declared once. The attributes and the reference follow these."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array


class Variable(NamedTuple):
    """What a variable is laid over, and what it means."""

    over: tuple[str, ...]
    meaning: str


def _over(dimensions: str, **meanings: str) -> dict[str, Variable]:
    return {name: Variable(tuple(dimensions.split()), meaning) for name, meaning in meanings.items()}


FITS = {
    **_over(
        "dimensions start",
        stress="Kruskal's stress-1 of the stored coordinates. Under `indscal`, the root mean square of the raters'.",
        iterations="Descent steps taken.",
        status="Why the fit stopped: converged, exact_fit or iteration_limit.",
    ),
    **_over("dimensions start object component", embedding="Coordinates, NaN past the fit's dimensionality."),
    **_over(
        "dimensions",
        best_start="The start with the lowest stress, or start 0 if that fits exactly.",
        rank_error="The share of the variance in the ranks of δ that the best map leaves: 1 less Spearman's r squared.",
        reached_best="Starts within 0.1% of the lowest stress.",
        same_map="Starts whose Procrustes residual against the best map is under 5% of its size.",
        underdetermined="Whether there are too few pairs for the map's free coordinates.",
        collapsed="Whether the best map gets its low stress by collapsing into clumps.",
    ),
    **_over(
        "dimensions object",
        clump="In a collapsed map, the object's clump, numbered from the largest; otherwise -1.",
        object_stress="The object's share of the best map's squared residuals.",
    ),
    **_over("pair", shepard_dissimilarity="A sample of the dissimilarities, evenly spaced in rank."),
    **_over(
        "dimensions pair",
        shepard_distance="Their distances in the best map.",
        shepard_disparity="Their fitted disparities.",
    ),
    **_over(
        "dimensions worst_pair",
        worst_first="One object of each of the ten pairs that add most to the best map's stress.",
        worst_second="The other. Above 300 objects, only the pairs of those that fit worst are searched.",
        worst_dissimilarity="The pair's dissimilarity.",
        worst_distance="Its distance in the best map.",
        worst_disparity="The distance that the curve of the Shepard diagram gives it.",
    ),
}
FULL = {
    **_over(
        "dimensions full_object component",
        full_map="The best map, extended to all objects. `object` is then the sample on which the starts competed. "
        "Of a sparse list, whose starts fit all objects, it is a sample to draw.",
    ),
    **_over("dimensions full_object", full_clump="Of a sparse list: `clump` for all objects."),
    **_over("dimensions object component", sample_map="The rows of `full_map` that are in the sample."),
    **_over(
        "dimensions",
        full_stress="The stress of `full_map`, estimated from half a million random pairs. "
        "Of a sparse list it is exact, over the known pairs.",
        full_stress_error="Its standard error.",
    ),
    **_over("full_object variable", full_metadata="The metadata of all objects."),
}
RATERS = {
    **_over("dimensions rater", rater_stress="The stress of the rater's own pairs, with a regression of their own."),
    **_over(
        "dimensions rater component",
        rater_weight="Under `indscal`: what multiplies each axis of the best map to give the rater's own.",
    ),
    **_over("dimensions start rater component", start_rater_weight="The same for every start."),
}
REGIONS = _over(
    "dimensions object component other_component",
    region_covariance="The 95% regions, as `mdsflow.regions` gives them. NaN but in the `region_dimensions`.",
)
CHOICE = {
    **_over(
        "dimensions fold", fold_error="One fold's error in predicting held-out ranks, as a share of their variance."
    ),
    **_over(
        "dimensions",
        held_out_error="The mean over the folds. 1 is the error of a constant.",
        held_out_uncertainty="Its standard error.",
        choice_probability="How probable the evidence makes the dimensionality; 0 if it was not judged.",
        choice_score="The negative logarithm of that. Lower is better.",
        half_agreement="With halves: the rank correlation of one half's map with the other half's dissimilarities.",
        half_replication="With halves: the correlation of their two maps, in their least alike direction.",
        last_axis_width="For a matrix: the width of the trial map's narrowest axis, over the typical width.",
    ),
    **_over(
        "dimensions shuffle", null_stress="The stress of shuffled data: each variable of a table, or a matrix's values."
    ),
    **_over("permutation", permutation_stress="The stress of each shuffle in the test for structure."),
    **_over("rule", rule_choice="The dimensionality that each rule names; 0 if none."),
}
EXPLANATION = {
    **_over("object variable", metadata="Metadata as text, empty where missing."),
    **_over("variable", variable_is_numeric="Whether the variable is a number or a category."),
    **_over(
        "dimensions variable",
        variable_r2="envfit's r²: the share of the variable (or of the map, for a category) that the other explains.",
        variable_p="Its permutation p-value.",
    ),
    **_over("dimensions variable component", variable_direction="The unit vector along which a number grows."),
    **_over("level", level_variable="The variable that a category belongs to.", level_name="The category."),
    **_over("dimensions level component", level_centroid="The mean position of a category's objects."),
    **_over("species", species_total="The column's sum."),
    **_over("dimensions species component", species_position="The objects' mean position, weighted by the column."),
}
GROUP_TESTS = {
    **_over(
        "permanova_row",
        permanova_term="A term of the PERMANOVA, Residual or Total.",
        permanova_df="Its degrees of freedom.",
        permanova_ss="Its sum of squares.",
        permanova_r2="Its share of the total sum of squares.",
        permanova_F="Its pseudo-F.",
        permanova_p="Its permutation p-value.",
    ),
    **_over(
        "pairwise_row",
        pairwise_term="The category whose levels a pairwise PERMANOVA compares.",
        pairwise_first="One level.",
        pairwise_second="The other.",
        pairwise_objects="The objects in the two.",
        pairwise_r2="The share of their sum of squares that lies between the two.",
        pairwise_F="The pseudo-F.",
        pairwise_p="Its permutation p-value.",
        pairwise_p_holm="That p-value, adjusted by Holm's method for all pairs of the category's levels.",
    ),
    **_over(
        "dispersion_row",
        dispersion_term="The category whose levels are tested for equal dispersion.",
        dispersion_df="Its degrees of freedom.",
        dispersion_residual_df="The residual degrees of freedom.",
        dispersion_F="F of the objects' distances to their level's spatial median.",
        dispersion_p="Its permutation p-value.",
    ),
    **_over(
        "spread_row",
        spread_term="A category of the dispersion test.",
        spread_level="One of its levels.",
        spread_objects="The level's objects in that test.",
        spread_mean_distance="Their mean distance to their spatial median.",
    ),
    **_over(
        "anosim_row",
        anosim_term="The category of an ANOSIM.",
        anosim_R="Its R: 0 if ranks are alike within and between levels, and 1 if all are lower within.",
        anosim_p="Its permutation p-value.",
    ),
    **_over(
        "simper_row",
        simper_term="The category whose levels SIMPER compares.",
        simper_first="One level.",
        simper_second="The other.",
        simper_variable="One of the ten variables that contribute most.",
        simper_contribution="Its part of the mean Bray-Curtis dissimilarity between the two levels' objects.",
        simper_sd="The standard deviation of that part over the pairs of objects.",
        simper_cumulative="The share of the dissimilarity that this variable and those above it make up.",
        simper_mean_first="Its mean amount in the first level.",
        simper_mean_second="Its mean amount in the second.",
    ),
}
INPUT = {
    **_over("target_object target_axis", target_coordinates="The figure's `target`, as it was read."),
    **_over("object column", table="The table before any transform. A category is its place in `table_levels`."),
    **_over("column", column_lineage="The column's taxa from the top, parted by semicolons, if there was a taxonomy."),
    **_over(
        "feature",
        feature_name="A variable as it was read, under `min_prevalence` or `rank`.",
        feature_column="The column of `table` that it counts towards, or nothing if it was dropped.",
    ),
    **_over(
        "node",
        node_parent="The parent of each node of a UniFrac distance's tree, in preorder; -1 for the root.",
        node_length="The length of the branch above it.",
        node_label="Its label, if it is a tip.",
    ),
    **_over(
        "object_pair",
        pair_weight="Each pair's weight, in the order of SciPy's `pdist`, if weights were given.",
        pair_value="A matrix's values in the same order, as they were read, if it was stepped across.",
    ),
}
VARIABLES = FITS | FULL | RATERS | REGIONS | CHOICE | EXPLANATION | GROUP_TESTS | INPUT


def declared(values: Mapping[str, object]) -> dict[str, tuple[tuple[str, ...], object, dict[str, str]]]:
    """Return values as xarray takes them, with their dimensions and their meaning."""
    return {
        name: (VARIABLES[name].over, value, {"description": VARIABLES[name].meaning}) for name, value in values.items()
    }


def words(texts: object) -> Array:
    """Return text as an array that Zarr stores as variable-length strings."""
    return np.array(texts, dtype=object)
