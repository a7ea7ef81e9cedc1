"""What a command tells its caller while it works."""

import logging


class Listener:
    """Logs warnings, and hears nothing else. The command line puts a progress bar in its place."""

    def note(self, message: str) -> None:
        """Take a line for the user."""

    def warn(self, message: str) -> None:
        """Take a line that the user should not miss."""
        logging.getLogger("mdsflow").warning(message)

    def begin(self, fits: int, seconds: float) -> None:
        """Learn how many fits are about to run, and their estimated seconds on one core."""

    def advance(self, fits: int, seconds: float) -> None:
        """Learn that some of them have finished."""

    def end(self) -> None:
        """Learn that no more will."""


SILENT = Listener()
