"""Help that lists a command's flags in groups, with the common ones first."""

import click

from mdsflow.config.declaration import keys_of
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.recipe import Recipe
from mdsflow.config.settings import WITH_FLAGS, Extras, Input, Metadata, Resources, Sweep, flags_of

_COMMON = ("distance", "transform", "metadata", "color", "model", "dimensions", "starts", "export", "store")

_COMMON_HEADING = "Common"
_RECIPE_HEADING = "From values to dissimilarities"
_OTHER_HEADING = "Other"
_HEADING_OF: dict[type, str] = {
    Input: "Reading the file",
    Metadata: "Metadata",
    Sweep: "Fitting, and choosing the dimensionality",
    Extras: "Fitting, and choosing the dimensionality",
    GroupTests: "Tests of groups",
    FigureSettings: "The figure",
    Resources: "Where the work is done and kept",
}
_ORDER = (_COMMON_HEADING, _HEADING_OF[Input], _RECIPE_HEADING, *_HEADING_OF.values(), _OTHER_HEADING)


class GroupedCommand(click.Command):
    """A command whose help puts each flag under the group in which its setting is declared."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        heading_of = _headings()
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _ORDER}
        options = {str(option.name): option for option in self.get_params(ctx) if isinstance(option, click.Option)}
        for name in dict.fromkeys([*_COMMON, *options]):
            if name in options and (row := options[name].get_help_record(ctx)):
                sections[heading_of.get(name, _OTHER_HEADING)].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


def _headings() -> dict[str, str]:
    """Return the heading of each setting's flag."""
    headings = {flag: _HEADING_OF.get(group, _OTHER_HEADING) for group in WITH_FLAGS for flag in flags_of(group)}
    headings |= dict.fromkeys(keys_of(Recipe), _RECIPE_HEADING)
    return headings | dict.fromkeys(_COMMON, _COMMON_HEADING)
