"""The `mdsflow` command: its entry point, and the one place where errors become exit statuses."""

import gc
import io
import os
import signal
import sys

import click

import mdsflow
from mdsflow.cli import result_commands, run_commands, store_commands
from mdsflow.core.errors import MdsflowError

_INTERRUPTED = 130  # as shells report Ctrl-C
_RESUME = "Finished fits are saved; run the same command again to resume."
_OUT_OF_MEMORY = "Finished fits are saved; try fewer --workers, or a lower --memory."
_COLLECT_EVERY = 200_000  # objects; imports and compiling make millions that stay


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(mdsflow.__version__, prog_name="mdsflow")
def commands() -> None:
    """Map dissimilarities, and find out how many dimensions they need.

    Start with `mdsflow run DATAFILE`, or with `mdsflow init DATAFILE` to get a YAML file.
    """


for command in (*run_commands.COMMANDS, *store_commands.COMMANDS, *result_commands.COMMANDS):
    commands.add_command(command)


def status_of(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    fits = arguments[:1] in (["run"], ["repeat"])
    try:
        return commands.main(arguments, "mdsflow", standalone_mode=False, obj=arguments) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except MdsflowError as error:
        click.echo("\n".join([f"Error: {error}", *_hints(error, arguments)]), err=True)
        return error.exit_status
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        return MdsflowError.exit_status
    except MemoryError:
        click.echo(f"Error: out of memory. {_OUT_OF_MEMORY if fits else 'Use a larger machine.'}", err=True)
        return MdsflowError.exit_status
    except (click.Abort, KeyboardInterrupt):
        click.echo(f"Interrupted. {_RESUME}" if fits else "Interrupted.", err=True)
        return _INTERRUPTED


def _hints(error: MdsflowError, arguments: list[str]) -> list[str]:
    """Return flags for the settings that an error names, if the command reads data with no YAML file."""
    from mdsflow.cli.flag_hints import flag_hints
    from mdsflow.config.document import is_yaml

    reads_data = arguments[:1] in (["run"], ["plan"], ["init"])
    has_yaml = any(map(is_yaml, arguments))
    return flag_hints(str(error)) if reads_data and not has_yaml else []


def main() -> None:
    """Run the command line. SIGTERM, which batch schedulers send, acts as Ctrl-C does."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)
    _prepare_stdout()
    gc.set_threshold(_COLLECT_EVERY)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside the workers
    status = status_of(sys.argv[1:])
    if status == _INTERRUPTED:  # do not wait for a thread that is compiling or sorting
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def _prepare_stdout() -> None:
    """Let any label be printed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a table that is sent to a file in a code page, which lacks most letters.
        encoding = "utf-8" if sys.platform == "win32" else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
