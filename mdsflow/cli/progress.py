"""Progress on stderr: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from typing import Any

from mdsflow.api.events import Listener
from mdsflow.cli.output import duration, say

_QUIET = 5  # seconds, at least, between a log's lines


class Progress(Listener):
    """Shows fits done and time left. Fits differ in cost, so the share done is by estimated seconds."""

    def __init__(self) -> None:
        self._bar: Any = None

    def note(self, message: str) -> None:
        say(message)

    warn = note

    def begin(self, fits: int, seconds: float) -> None:
        self._fits, self._seconds, self._done, self._share = fits, seconds, 0, 0.0
        self._said_at, self._said_share = time.monotonic(), 0.0
        self._first: tuple[float, float] | None = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                total=1.0, leave=False, bar_format="{percentage:3.0f}%|{bar}| {desc}", desc=f"0 of {fits:,} fits"
            )
        else:
            say(f"Running {fits:,} fits.")

    def advance(self, fits: int, seconds: float) -> None:
        now = time.monotonic()
        self._done += fits
        self._share = min(self._share + seconds / self._seconds, 1)
        # The pace is taken from the first result on, since compiling and queueing come before that.
        since, share = self._first = self._first or (now, self._share)
        state = f"{self._done:,} of {self._fits:,} fits"
        if self._share > share:
            state += f", {duration((now - since) * (1 - self._share) / (self._share - share))} left"
        if self._bar is not None:
            self._bar.set_description_str(state, refresh=False)
            self._bar.update(self._share - self._bar.n)
            if self._done == self._fits:
                self.end()
        elif now > max(self._said_at, since) + _QUIET and self._share > self._said_share + 0.1:
            self._said_at, self._said_share = now, self._share
            say(f"{state}.")

    def end(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
