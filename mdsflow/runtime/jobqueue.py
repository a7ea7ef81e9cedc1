"""Starting a cluster through a batch scheduler."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, cast

from mdsflow.config.settings import Cluster
from mdsflow.core.errors import InputError, MdsflowError
from mdsflow.core.extras import require_extra
from mdsflow.runtime.cluster import Distributed
from mdsflow.runtime.schedulers import SCHEDULERS, Options, Scheduler
from mdsflow.runtime.worker_jobs import LAST_WORDS, WorkerJobs, log_name

if TYPE_CHECKING:
    from distributed import Security

_LOOPBACK = "127.0.0.1:0"
_ADDED_TO = ("job_extra_directives", "worker_extra_args", "scheduler_options")  # the user's join ours


@contextmanager
def started(settings: Cluster, folder: Path) -> Iterator[Distributed]:
    """Start worker jobs. All traffic is under TLS with one-off keys, and HTTP stays on loopback.

    The jobs read their keys from, and write their logs to, `folder`.
    """
    jobqueue = require_extra("dask_jobqueue", "cluster", "A `cluster` section")
    distributed = require_extra("distributed", "cluster", "A `cluster` section")
    if (settings.options or {}).get("security", True) is not True:
        raise InputError("cluster: TLS with one-off keys is always on. Remove `security` from `options`.")
    scheduler = SCHEDULERS[settings.kind]
    cluster_class = getattr(jobqueue, scheduler.cluster_class)
    with ExitStack() as stack:
        try:
            options = _options(settings, folder.resolve())
            logs = _made(options.pop("log_directory"))
            keys = stack.enter_context(TemporaryDirectory(prefix="keys-", dir=_made(options["shared_temp_directory"])))
            options["shared_temp_directory"] = keys
            options["security"] = _one_off_keys(Path(keys))
            job_class = _job_class(cluster_class.job_cls, scheduler, logs)
            cluster = stack.enter_context(cluster_class(job_cls=job_class, **options))
        except (TypeError, ValueError) as error:
            raise InputError(f"cluster: {error}") from None
        except OSError as error:
            raise MdsflowError(f"cluster: it could not be started ({error}).") from None
        jobs = stack.enter_context(closing(WorkerJobs(cluster, settings, logs)))
        jobs.tend()
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        yield Distributed(client, settings.jobs * settings.cores, jobs.tend)


def _one_off_keys(folder: Path) -> "Security":
    """Write a new key and its certificate to a folder that only this user can open."""
    from distributed import Security

    made = Security.temporary()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    key.write_text(made.tls_worker_key)
    certificate.write_text(made.tls_worker_cert)
    files = {"tls_ca_file": str(certificate)}
    for role in "client", "scheduler", "worker":
        files |= {f"tls_{role}_key": str(key), f"tls_{role}_cert": str(certificate)}
    return Security(require_encryption=True, **files)


def _options(settings: Cluster, folder: Path) -> Options:
    """Return the arguments of dask-jobqueue's class. The user's own come last."""
    options: Options = {
        "name": "mdsflow",
        "job_name": "mdsflow-worker",
        "cores": settings.cores,
        "processes": 1,
        "memory": f"{settings.memory}B",
        "python": _configured(settings.kind, "python") or shlex.quote(sys.executable),
        "job_script_prologue": _configured(settings.kind, "job-script-prologue"),
        "shared_temp_directory": folder,
        "log_directory": folder,
        "silence_logs": logging.CRITICAL,
        "scheduler_options": {"dashboard": False, "dashboard_address": _LOOPBACK},
        "worker_extra_args": ["--no-dashboard", "--dashboard-address", _LOOPBACK],
    }
    options |= SCHEDULERS[settings.kind].resources(settings)
    own = {"job_extra_directives": _configured(settings.kind, "job-extra-directives"), **(settings.options or {})}
    for key, value in own.items():
        options[key] = _joined(options.get(key), value) if key in _ADDED_TO else value
    return options


def _configured(kind: str, key: str) -> object:
    """Return what Dask's own configuration, as a site may supply it, says of a scheduler."""
    import dask

    return dask.config.get(f"jobqueue.{kind}.{key}", None)


def _joined(first: Any, second: Any) -> Any:
    """Join two lists of lines, or two mappings. One line alone is a list."""
    if isinstance(second, str):
        second = [second]
    if not first or not second:
        return first or second
    if isinstance(first, Mapping):
        return {**first, **second}
    return [*first, *second]


def _made(folder: object) -> Path:
    """Make a folder. If a user has written it, it may hold `~` and variables."""
    if not isinstance(folder, Path):
        folder = Path(os.path.expandvars(str(folder))).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _job_class(base: type, scheduler: Scheduler, logs: Path) -> type:
    """Return dask-jobqueue's class of job, with its paths quoted and a log that tells when it has ended.

    Each scheduler quotes paths in its own way, if at all. So jobs are submitted from the folder of the logs,
    and their directives need only plain names.
    """

    class WorkerJob(base):
        def __init__(self, address: str, *, name: str, security: "Security", **options: Any) -> None:
            log = logs / log_name(name)
            prologue = [
                f"exec >>{shlex.quote(str(log))} 2>&1",
                f"trap 'echo {LAST_WORDS} $?' EXIT",
                f"cd {shlex.quote(str(Path.cwd()))}",
            ]
            options["job_script_prologue"] = _joined(prologue, options["job_script_prologue"])
            options["job_extra_directives"] = _joined(scheduler.logging(log), options["job_extra_directives"])
            options["worker_extra_args"] = _joined(options["worker_extra_args"], _key_arguments(security))
            super().__init__(address, name=name, **options)

        @staticmethod
        async def _call(command: list[str], **options: Any) -> str:
            command = [word.removesuffix(" 2> /dev/null") for word in command]  # which hides why LSF refuses a job
            return await cast(Any, base)._call(command, cwd=logs, **options)

    return WorkerJob


def _key_arguments(security: "Security") -> list[str]:
    """Return the flags that name a worker's TLS files, quoted for the shell."""
    files = security.get_tls_config_for_role("worker")
    return [f"--tls-{key.replace('_', '-')} {shlex.quote(files[key])}" for key in ("ca_file", "key", "cert")]
