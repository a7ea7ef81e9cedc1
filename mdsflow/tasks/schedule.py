"""A plan on its way: which of its items are missing, and which of those can run now."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.types import Array
from mdsflow.tasks.kinds import KINDS
from mdsflow.tasks.plan import Plan
from mdsflow.tasks.work import CompletedWork, Rows, Task, TaskGroup

# Seconds a task, from benchmarks/batches.py.
_SHORTEST = 0.01
_USUAL = 0.3
_LONGEST = 1.0
_SCHEDULING = 0.003  # what a task costs a cluster's scheduler
_TASKS_A_WORKER = 8  # at least, so that all workers finish together
_STAMP_DIGITS = 16


class Shard(NamedTuple):
    """One of several equal parts of the work. Parts 1 to N and 0 to N - 1 both cover it."""

    number: int = 0
    of: int = 1

    def share(self, items: Array, t: int) -> Array:
        """Return this part of a group's items. The shift by t spreads groups of one item over the shards."""
        return np.asarray(items[(items + t - self.number) % self.of == 0])


WHOLE = Shard()


class _Ready(NamedTuple):
    group: TaskGroup
    items: Array
    given: tuple[Array, ...]


class Schedule:
    """Hands out a plan's missing items, each kind once those that it waits for are complete."""

    def __init__(self, plan: Plan, completed: CompletedWork, shard: Shard = WHOLE) -> None:
        self.plan = plan
        self._completed = completed
        self._shard = shard
        self._groups: dict[str, dict[int, TaskGroup]] = {}  # of the kinds that wait no longer
        self._absent: Counter[str] = Counter()  # their items that are not complete, in any shard
        self._ready: list[_Ready] = []
        self._running = 0
        self._open_kinds()

        # What there was to do at the start, by kind and dimensionality. A kind that waits counts in full.
        self.to_compute: dict[str, dict[int, int]] = {kind: {} for kind in plan.counts}
        for group, items, _ in self._ready:
            self.to_compute[group.kind][group.t] = items.size
        if shard == WHOLE:
            self.to_compute |= {kind: counts for kind, counts in plan.counts.items() if kind not in self._groups}
        # Whether saved fits of such a kind still hold is known only once it is given what it waits for.
        self.may_need_fewer = any(group.kind not in self._groups and KINDS[group.kind].is_fit for group in completed)
        self.starts_present = sum(plan.counts["fit"].values()) - self._absent["fit"]

    @property
    def starts_to_compute(self) -> int:
        """How much of the grid of dimensions by starts there was to compute."""
        return sum(self.to_compute["fit"].values())

    @property
    def fits_to_compute(self) -> int:
        """How many fits there were to compute, with the extra ones of the choice."""
        return sum(sum(counts.values()) for kind, counts in self.to_compute.items() if KINDS[kind].is_fit)

    @property
    def seconds(self) -> float:
        """The estimated time of all that there was to compute, on one core."""
        return sum(
            self.plan.seconds(kind, t, count) for kind, counts in self.to_compute.items() for t, count in counts.items()
        )

    @property
    def is_finished(self) -> bool:
        """Whether nothing is running, and nothing more can run here."""
        return not self._ready and not self._running

    def release(self, workers: int) -> list[Task]:
        """Return the items that have become ready, batched into tasks."""
        if not self._ready:
            return []
        task_seconds = self._task_seconds(workers)
        tasks = []
        for group, items, given in self._ready:
            batches = math.ceil(self.plan.seconds(group.kind, group.t, items.size) / task_seconds)
            parts = np.array_split(items, min(batches, items.size))
            tasks += [Task(group, tuple(part.tolist()), given) for part in parts]
        self._ready = []
        self._running += len(tasks)
        return tasks

    def finish(self, task: Task, rows: Rows) -> None:
        """Take a released task's rows."""
        self._completed.add(task.group, rows)
        self._running -= 1
        self._absent[task.group.kind] -= len(task.items)
        if self._absent[task.group.kind] == 0:
            self._open_kinds()

    def rows(self, kind: str, t: int) -> Rows:
        """Return the rows of a complete kind in one dimensionality."""
        return self._completed.rows(self._groups[kind][t], self.plan.counts[kind][t])

    def fits(self) -> dict[TaskGroup, Rows]:
        """Return the rows of every kind that is fitted, once all are complete. The others are quick to compute."""
        groups = (group for kind, by_t in self._groups.items() if KINDS[kind].is_fit for group in by_t.values())
        return {group: self.rows(group.kind, group.t) for group in groups}

    def _open_kinds(self) -> None:
        for name, kind in KINDS.items():
            waits = any(other not in self._groups or self._absent[other] for other in kind.waits_for)
            if name not in self._groups and not waits:
                self._groups[name] = {t: self._open_group(name, t) for t in self.plan.counts[name]}

    def _open_group(self, name: str, t: int) -> TaskGroup:
        kind = KINDS[name]
        given = kind.given(self, [t] if t else list(self.plan.counts["fit"]))
        group = TaskGroup(name, t, fingerprint(kind.version, kind.columns, *given)[:_STAMP_DIGITS])
        missing = self._completed.missing(group, self.plan.counts[name][t])
        self._absent[name] += missing.size
        ours = self._shard.share(missing, t)
        if ours.size:
            self._ready.append(_Ready(group, ours, given))
        return group

    def _task_seconds(self, workers: int) -> float:
        longest = min(max(_USUAL, _SCHEDULING * workers), _LONGEST)
        if workers == 1:
            return longest
        return min(max(self.seconds / (_TASKS_A_WORKER * workers), _SHORTEST), longest)
