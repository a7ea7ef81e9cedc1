"""Progress on stderr: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from typing import TYPE_CHECKING

from mdsflow.api.events import Listener
from mdsflow.cli.output import duration, say

if TYPE_CHECKING:
    from tqdm import tqdm

# Between two lines of a log lie at least these.
_QUIET_SECONDS = 5
_QUIET_SHARE = 0.1


class Progress(Listener):
    """Shows fits done and time left. Fits differ in cost, so the share done is by estimated seconds."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        say(message)

    def begin(self, fits: int, seconds: float, *, at_most: bool) -> None:
        self._fits = fits
        self._seconds = seconds
        self._done = 0
        self._share = 0.0
        self._said_at = time.monotonic()
        self._said_share = 0.0
        self._first_result: tuple[float, float] | None = None  # when it came, and the share done then
        if not fits:
            return
        if sys.stderr.isatty():
            from tqdm import tqdm

            form = "{percentage:3.0f}%|{bar}| {desc}"
            self._bar = tqdm(total=1.0, leave=False, bar_format=form, desc=f"0 of {fits:,} fits")
        else:
            say(f"Running up to {fits:,} fits." if at_most else f"Running {fits:,} fits.")

    def advance(self, fits: int, seconds: float) -> None:
        self._done += fits
        self._share = min(self._share + seconds / self._seconds, 1)
        if not fits:
            return
        now = time.monotonic()
        # The pace is taken from the first result on, since compiling and queueing come before that.
        if self._first_result is None:
            self._first_result = now, self._share
        first_at, first_share = self._first_result
        state = f"{self._done:,} of {self._fits:,} fits"
        if self._share > first_share:
            pace = (now - first_at) / (self._share - first_share)
            state += f", {duration(pace * (1 - self._share))} left"

        if self._bar is not None:
            self._bar.set_description_str(state, refresh=False)
            self._bar.update(self._share - self._bar.n)
            if self._done == self._fits:
                self.end()
        elif now > max(self._said_at, first_at) + _QUIET_SECONDS and self._share > self._said_share + _QUIET_SHARE:
            self._said_at = now
            self._said_share = self._share
            say(f"{state}.")

    def end(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
