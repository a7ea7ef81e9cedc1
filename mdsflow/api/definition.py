"""One run's data and settings, and the keys that follow from them."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mdsflow.api.data import KEY_DIGITS, RunData
from mdsflow.api.sample import FittedData, fitted_data, with_sample_settled
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.settings import LIST_STARTS, USUAL_STARTS, Sweep
from mdsflow.core import versions
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.pair_list import is_listed
from mdsflow.results.levels import has_groups
from mdsflow.tasks.plan import Plan, plan_for, within_reach

_ID_DIGITS = 16


@dataclass(frozen=True)
class RunDefinition:
    """All that a result depends on."""

    data: RunData
    sweep: Sweep
    tests: GroupTests | None = None  # as they were asked for
    figure: FigureSettings = field(default_factory=FigureSettings)

    @cached_property
    def fitted(self) -> FittedData:
        """The objects on which the starts compete."""
        return fitted_data(self.data, self.sweep)

    def settled(self) -> "RunDefinition":
        """Return the run with its sample and its starts decided, and only the dimensionalities that it can fill."""
        parsed = self.data.snapshot.parsed
        sweep = with_sample_settled(self.sweep, self.data)
        n = sweep.sample if isinstance(sweep.sample, int) else len(parsed.labels)
        stays_a_list = is_listed(parsed.values) and sweep.sample != "all"
        starts = sweep.starts or (LIST_STARTS if stays_a_list else USUAL_STARTS)
        return replace(self, sweep=within_reach(replace(sweep, starts=starts), n))

    def plan(self) -> Plan:
        """Return the work that the run wants."""
        return plan_for(self.fitted.source, self.sweep, self.fitted.population)

    @cached_property
    def group_tests(self) -> GroupTests | None:
        """The tests to make. Without `terms`, they are those of the groups under `color`, if it has any."""
        if self.tests and self.tests.terms is not None:
            return self.tests
        covariates = self.data.covariates
        color = (covariates and covariates.color) or self.figure.color
        if not covariates or not color or not has_groups(covariates, color):
            return None
        return replace(self.tests or GroupTests(), terms=(color,))

    @property
    def settings(self) -> dict[str, object]:
        """The settings that the Dataset depends on. No path is among them."""
        recipe = self.data.recipe | self.data.input.preparation
        if self.data.input.layer:
            recipe["layer"] = self.data.input.layer
        settings = {"input": recipe} | asdict(self.sweep) | self.sweep.method._asdict()
        if not self.data.snapshot.parsed.raters:
            del settings["combine"]
        if self.group_tests:
            settings["tests"] = asdict(self.group_tests)
        target = Path(self.data.target.name) if self.data.target else None
        if figure := replace(self.figure, target=target).stated():
            settings["figure"] = figure
        return settings

    @cached_property
    def problem(self) -> str:
        """A hash of all that changes a fit's numbers, and of nothing else."""
        data, sweep = self.data, self.sweep
        return fingerprint(versions.SOLVER, data.data_hash, data.recipe, sweep.method, sweep.sample)[:KEY_DIGITS]

    @cached_property
    def id(self) -> str:
        """A hash of all that the Dataset holds."""
        covariates = self.data.covariates
        metadata = [list(covariates.columns), covariates._replace(remarks=())] if covariates else None
        parts = versions.ANALYSIS, self.problem, self.data.snapshot_name, self.settings, metadata
        return fingerprint(*parts, *(self.data.target or ()))[:_ID_DIGITS]
