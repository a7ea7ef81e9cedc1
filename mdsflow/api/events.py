"""What a command tells its caller while it works."""

import logging
from typing import NamedTuple

from mdsflow.core.records import RunRecord


class Outcome(NamedTuple):
    """What became of one run. The counts cover the grid of dimensions by starts."""

    name: str
    id: str
    store: str
    computed: int
    reused: int
    # These are None for a shard's part of a run that is not yet published.
    record: RunRecord | None = None
    result: str | None = None
    report: str | None = None  # and this for a run whose page was not asked for


class Listener:
    """Logs warnings, and hears nothing else. The command line puts a progress bar in its place."""

    def note(self, message: str) -> None:
        """Take a line for the user."""

    def warn(self, message: str) -> None:
        """Take a line that the user should not miss."""
        logging.getLogger("mdsflow").warning(message)

    def begin(self, fits: int, seconds: float, *, at_most: bool) -> None:
        """Learn how many fits are about to run, or at most how many, and their estimated seconds on one core."""

    def advance(self, fits: int, seconds: float) -> None:
        """Learn that some of them have finished."""

    def end(self) -> None:
        """Learn that no more will."""

    def finished(self, outcome: Outcome) -> None:
        """Learn what became of a run. Runs come in the order that they were asked for."""


LOG = Listener()
