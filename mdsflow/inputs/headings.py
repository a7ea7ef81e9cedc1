"""What a column's heading says about it, and what labels say about the things that they name.

The words come from public tables of ecologists, microbiologists and chemists. They are matched against
`words_of(heading)`, so that case, accents and punctuation do not matter.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations

_SAMPLE = 200  # labels that are looked at
_MOST = 0.6  # of the labels

_ID = r"( ?(ids?|names?|labels?|no|nr|num|numbers?|codes?))?"
_OBJECT = (
    r"(sample|site|plot|subplot|station|object|subject|specimen|individual|participant|releve|quadrat|transect|trap"
    r"|location|locality|sitio|parcela|muestra|amostra|ponto|punto|standort|echantillon)s?"
)
_RANK = r"domain|(super)?kingdom|phylum|phyla|division|class|order|family|families|genus|genera|species"
_SEQUENCE_VARIANT = r"(z?otu|asv|esv|motu|sv)s?"

OBJECTS = re.compile(_OBJECT + _ID)
IDENTIFIERS = re.compile(rf"{_OBJECT}{_ID}|(.* )?ids?|names?|labels?|row ?names")
RANKS = re.compile(_RANK)
LINEAGES = re.compile(r"taxonomy|consensus ?lineage|clade name")
# Things that are nearly always variables, and things that are sometimes mapped themselves.
SURE_VARIABLES = re.compile(
    rf"({_SEQUENCE_VARIANT}|features?|variables?|representative sequence|{LINEAGES.pattern}){_ID}"
)
VARIABLES = re.compile(
    rf"{SURE_VARIABLES.pattern}|(species|spp?|taxon|taxa|genus|genera|family|phylum|morphospecies|(scientific|latin)"
    r" ?name|especies?|especes?|arten|(gene|compound|metabolite|protein|peptide|lipid|pathway|peak|analyte|chemical"
    rf"|transcript|fatty acid)s?|gene family|ko){_ID}"
)
TAXON_NUMBERS = re.compile(r"(.* )?tax(on|onomy)? ?id")
COUNTS = re.compile(
    r"(.* )?(counts?|abundances?|abund|cover|reads|density|biomass|individuals|catch|frequency|freq|number)( .*)?|n"
)
VALUES = re.compile(rf"{COUNTS.pattern}|values?|amount|score|rating|concentration|intensity|total")
GROUPS = re.compile(r"label|(group|treatment|condition|habitat|site|season|diet)s?")
# Whole numbers under these name groups. A plural, such as "traps", would be a count.
CODES = re.compile(
    r"(block|batch|group|cluster|class|type|habitat|zone|region|sex|site|(sub)?plot|station|transect|location|locality"
    rf"|replicate|rep|subject|patient|participant|individual|cage|tank|plate){_ID}|.+ (id|code)"
)
TREATMENTS = re.compile(r"treatment|trt|treat|condition")  # under which they may also be doses
UNITS = re.compile(r"units?")
REMARKS = re.compile(r"(.* )?(remarks?|notes?|comments?|descriptions?)")
TOTALS = re.compile(r"((grand|row|column|col) ?)?(totals?|sums?)|totale|totaal|summe|gesamt|somme|suma|soma")

# The design of a study. Short forms count only alone, since "Ran rep" and "Lon per" are plants.
DESIGN = re.compile(
    rf"({_OBJECT}|rep|block|batch|run|group|type|habitat|visit|round|season|days?|time|timepoint|time point|hour|doy"
    rf"|yr|sex|zone|region|code|index|row|unnamed 0|jahr|ano|anno|annee|mes|fecha|replica|bloque|tratamiento){_ID}"
    r"|(.* )?(years?|months?|weeks?|date|replicates?|treatments?)( .*)?|(.* )?id|no|nr"
)
MEASUREMENTS = re.compile(
    r"(lat|lon|long|lng|alt|elev|temp|ph|ec|bmi|sla|ldmc|utm [xyen])( (dd|deg|m|c|water|soil))?"
    r"|(soil|water|air) (ph|temp)|reads|library size|trap (days|nights)"
    r"|number( .*)?|abundance|(.* )?(elevation|altitude|latitude|longitude|easting|northing|temperature|salinity"
    r"|depth|moisture|conductivity|precipitation|rainfall|humidity|turbidity|oxygen|nitrogen|phosphorus|slope|aspect"
    r"|area|distance|mass|weight|length|height|width|diameter|dbh|age|volume|canopy|effort|duration|richness|shannon"
    r"|simpson|diversity|evenness|totals?|sum|mean|average|deviation|altitud|profundidade?|profondeur|temperatura"
    r"|tiefe|hohe)( .*)?|.+ (m|cm|mm|km|m2|ha|kg|mg l|ppm|ppt|psu)"
)
# Numbers that describe a variable, in a table whose columns are samples.
PROPERTIES = re.compile(
    r"(.* )?(confidence|identity|similarity|e ?value|bit ?score|length|prevalence|totals?|sum|mean|average)( reads)?"
    r"|total .*|size|score|abundance|frequency|start|end|(row )?(m ?z|rt|ri|retention (time|index))( min)?|mass|mw"
    r"|(.* )?id|no|nr|index|pident|occurrences?"
)

_NAME_OF_VARIANT = re.compile(
    rf"({_SEQUENCE_VARIANT}|denovo)[ _.-]?\d+.*|[0-9a-f]{{32}}|[acgt]{{50,}}|(sk|[kd]|d_0)__.*", re.IGNORECASE
)
_NAME_OF_VARIABLE = re.compile(
    r"(spp?|species|taxon|gene|trait|var|variable|feature|char|character|dim|pc|n?mds|axis)[ _.-]?(\d+|[a-z])",
    re.IGNORECASE,
)
_NAME_OF_TAXON = re.compile(
    r"[A-Z][a-z]{2,}[ _.]([a-z]{2,}(a|us|um|is|i|ae|ens|ans|oides|x|or)|spp?\.?)([ _.].*)?"
    r"|[A-Za-z]+(idae|aceae|ptera|poda|phyta|formes)"
)
_NAME_OF_SAMPLE = re.compile(rf"{_OBJECT}[ _.-]?(\w*\d+\w*|[a-z])|[sed]rr\d+", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r".*(\d.*|[a-z _.-][A-Z])")

_SIDES = re.compile(r"(.*?) ?(1|2|a|b|i|j|left|right|from|to|source|target)")  # a heading such as "stimulus 1"
_TWO_SIDES = ({"1", "2"}, {"a", "b"}, {"i", "j"}, {"left", "right"}, {"from", "to"}, {"source", "target"})
_MOST_COLUMNS_OF_LIST = 100


def words_of(heading: str) -> str:
    """Return a heading as words in lower case with a space between them: "Mean_DBH (m)" is "mean dbh m"."""
    unaccented = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unaccented)
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def says(heading: str, *kinds: re.Pattern[str]) -> bool:
    """Tell whether a heading is of one of these kinds."""
    words = words_of(heading)
    return any(kind.fullmatch(words) for kind in kinds)


def name_sequence_variants(labels: Sequence[str]) -> bool:
    """Tell whether most labels are those of OTUs or ASVs, or are lineages."""
    return _mostly(_NAME_OF_VARIANT, labels)


def name_variables(labels: Sequence[str]) -> bool:
    """Tell whether most labels are like "OTU7", "trait 2" or "Poa annua"."""
    return any(_mostly(pattern, labels) for pattern in (_NAME_OF_VARIANT, _NAME_OF_VARIABLE, _NAME_OF_TAXON))


def names_variable(label: str) -> bool:
    """Tell whether one label is like "OTU7", "trait 2" or "Poa annua"."""
    return name_variables([label])


def name_samples(labels: Sequence[str]) -> bool:
    """Tell whether most labels are like "Site 3"."""
    return _mostly(_NAME_OF_SAMPLE, labels)


def are_numbered(labels: Sequence[str]) -> bool:
    """Tell whether most labels hold a digit or end in a capital, as samples' often do and traits' seldom."""
    return _mostly(_NUMBERED_NAME, labels)


def _mostly(pattern: re.Pattern[str], labels: Sequence[str]) -> bool:
    sample = labels[:_SAMPLE]
    return sum(bool(pattern.fullmatch(label)) for label in sample) > _MOST * len(sample)


def columns_of_sides(names: Sequence[str]) -> list[int]:
    """Return the two columns whose headings differ as "stim1" and "stim2" do, unless a third is like them."""
    words = list(map(words_of, names)) if len(names) <= _MOST_COLUMNS_OF_LIST else []
    sides = {column: match for column, match in enumerate(map(_SIDES.fullmatch, words)) if match}
    for first, second in combinations(sides, 2):
        stem = sides[first][1]
        if stem == sides[second][1] and {sides[first][2], sides[second][2]} in _TWO_SIDES:
            has_third = any(re.fullmatch(rf"{re.escape(stem)} ?[3ck]", word) for word in words)
            return [] if has_third else [first, second]
    return []
