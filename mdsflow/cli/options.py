"""Flags, made from the declarations of the settings."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from mdsflow.config import values
from mdsflow.config.settings import SECTIONS, Resources, flag_of, settings_of, shown_default

Decorator = Callable[[Any], Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each result on stdout.")
in_store = click.option(
    "--store",
    type=Path,
    metavar="PATH",
    default=Resources.store,
    show_default=True,
    help="The folder that holds the runs.",
)
of_dimensions = click.option("--dimensions", type=int, help="The map's dimensionality, if not the recommended one.")


def flags(*groups: type, only: Iterable[str] | None = None, without: Iterable[str] = ()) -> Decorator:
    """Return a decorator that adds a flag for each setting of these groups."""
    sections, options = {group: name for name, group in SECTIONS.items()}, []
    for group in groups:
        for key, default, setting in settings_of(group):
            name = flag_of(sections[group], key) if group in sections else key
            if name in without or (only is not None and name not in only):
                continue
            flag, listed = f"--{name.replace('_', '-')}", f" One of: {', '.join(setting.words)}." * bool(setting.words)
            text = setting.help + listed + (f" [default: {shown}]" if (shown := shown_default(key, default)) else "")
            if setting.convert is values.boolean:
                options.append(click.option(f"{flag}/--no-{flag[2:]}", name, default=None, help=text))
            else:
                metavar = "PATH" if setting.convert is values.path else "VALUE"
                options.append(
                    click.option(flag, name, multiple=setting.expands or setting.repeats, metavar=metavar, help=text)
                )

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that were used. One that may repeat, used once, is its one value."""
    used = {name: value for name, value in arguments.items() if value not in (None, ())}
    return {name: value[0] if isinstance(value, tuple) and len(value) == 1 else value for name, value in used.items()}
