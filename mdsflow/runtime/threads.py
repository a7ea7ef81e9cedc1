"""Running on Dask's threaded scheduler. The kernels release the GIL, and threads share the prepared pairs."""

import queue
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np

from mdsflow.core.limits import slurm_number
from mdsflow.runtime.runner import HEARTBEAT, Assignment, FinishedTask, Session
from mdsflow.tasks.job import Job
from mdsflow.tasks.kinds import run_task


def local_workers() -> int:
    """Return the cores that this process may use. Dask's own count ignores SLURM's."""
    from dask.system import CPU_COUNT

    return min(int(CPU_COUNT), slurm_number("SLURM_CPUS_PER_TASK") or int(CPU_COUNT))


class Threads:
    """Threads of this process, as many as its cores and its memory allow."""

    def __init__(self, workers: int | None, memory: int) -> None:
        self.workers = workers or local_workers()
        self._memory = memory

    @contextmanager
    def session(self, jobs: Sequence[Job]) -> Iterator[Session]:
        """Start a pool of threads."""
        pool = ThreadPoolExecutor(min(self.workers, *(job.memory.fits_within(self._memory) for job in jobs)))
        session = _ThreadSession(pool)
        try:
            yield session
        finally:
            session.stop[0] = 1
            pool.shutdown(wait=False)


class _ThreadSession:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self.stop = np.zeros(1, np.uint8)
        self._pool = pool
        self._finished: queue.SimpleQueue[FinishedTask | BaseException] = queue.SimpleQueue()

    def submit(self, assignments: Sequence[Assignment]) -> None:
        # The scheduler blocks, so it gets a thread of its own.
        threading.Thread(target=self._schedule, args=[assignments], daemon=True).start()

    def next_finished(self) -> FinishedTask | None:
        try:
            finished = self._finished.get(timeout=HEARTBEAT)
        except queue.Empty:
            return None
        if isinstance(finished, BaseException):
            raise finished
        return finished

    def _schedule(self, assignments: Sequence[Assignment]) -> None:
        try:
            import dask.threaded

            # Dask starts independent tasks in falling order of their keys.
            graph = {
                f"task-{len(assignments) - place:09}": (partial(self._run, assignment),)
                for place, assignment in enumerate(assignments)
            }
            dask.threaded.get(graph, list(graph), pool=self._pool, callbacks=[])
        except BaseException as error:
            self._finished.put(error)

    def _run(self, assignment: Assignment) -> None:
        job, task = assignment
        self._finished.put(FinishedTask(job, task, run_task(job, task, self.stop)))
