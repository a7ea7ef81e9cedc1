"""What a command tells its caller while it works."""


class Listener:
    """Hears nothing. The command line puts a progress bar in its place."""

    def note(self, message: str) -> None:
        """Take a line for the user."""

    def begin(self, fits: int, seconds: float) -> None:
        """Learn how many fits are about to run, and their estimated seconds on one core."""

    def advance(self, fits: int, seconds: float) -> None:
        """Learn that some of them have finished."""

    def end(self) -> None:
        """Learn that no more will."""


SILENT = Listener()
