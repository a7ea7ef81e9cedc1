"""Holding BLAS to one thread, since other counts give other bits."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    @cached_property
    def _libraries(self) -> "ThreadpoolController":
        # SciPy has a BLAS of its own, and a controller knows only the libraries that are loaded when it is made.
        import scipy.linalg  # noqa: F401
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold BLAS to one thread while any thread is inside. It also serves as a decorator."""
        with self._lock:
            if self._users == 0:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.close()


one_blas_thread = _SharedLimit().held
