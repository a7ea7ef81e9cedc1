"""A recipe in the words of a methods section."""

from mdsflow.config.conditions import wanted_values
from mdsflow.config.settings import Input
from mdsflow.core.wording import counted
from mdsflow.distances.catalogue import DISTANCES, Needs
from mdsflow.distances.transforms import TRANSFORMS

_CONVERSIONS = {"subtract": "m - s", "sqrt": "the square root of m - s", "log": "log(m / s)", "reciprocal": "m / s - 1"}


def describe_recipe(recipe: Input, greatest_similarity: float | None) -> list[str]:
    """Return a sentence for each step from the values that were read to the dissimilarities, in order."""
    sentences = []
    if recipe.exclude:
        sentences.append("Some objects were excluded by name.")
    if recipe.where:
        conditions = [f"{column} was {' or '.join(values)}" for column, values in wanted_values(recipe.where).items()]
        sentences.append(f"Only objects whose {' and whose '.join(conditions)} were kept.")
    if recipe.min_total:
        sentences.append(f"Objects with a total under {recipe.min_total:,.15g} were dropped.")
    if recipe.min_prevalence:
        sentences.append(f"Variables found in fewer than {least_prevalence(recipe.min_prevalence)} were dropped.")
    if recipe.rarefy:
        sentences.append(
            f"Each object was rarefied once to {counted(recipe.rarefy, 'count')}, without replacement "
            f"(seed {recipe.rarefy_seed}), and any with fewer were dropped."
        )
    if recipe.rank:
        sentences.append(f"Variables were summed by {rank_in_words(recipe.rank)}.")
    if recipe.transform:
        steps = ", then by ".join(TRANSFORMS[name].title for name in recipe.transform)
        sentences.append(f"The table was transformed by {steps}.")
    if recipe.pseudocount and Needs.PSEUDOCOUNT in DISTANCES[str(recipe.distance)].needs:
        sentences.append(f"A pseudocount of {recipe.pseudocount:g} was added to every cell.")
    if recipe.kind == "similarities":
        top = "m" if greatest_similarity is None else f"m = {greatest_similarity:g}"
        sentences.append(f"Each similarity s, at most {top}, was converted to {_CONVERSIONS[recipe.similarity]}.")
    if recipe.negatives == "zero":
        sentences.append("Any negative dissimilarities were set to 0.")
    if recipe.negatives == "keep":
        sentences.append("If any dissimilarities were negative, the least of them was subtracted from all.")
    if recipe.stepacross:
        sentences.append("Objects that shared nothing were given the shortest path through others as their distance.")
    return sentences


def least_prevalence(least: float) -> str:
    """Return "3 objects" or "10% of the objects"."""
    return f"{100 * least:g}% of the objects" if least < 1 else counted(int(least), "object")


def rank_in_words(rank: str) -> str:
    """Return "genus" or "taxonomic level 6"."""
    return f"taxonomic level {rank}" if rank.isdigit() else rank
