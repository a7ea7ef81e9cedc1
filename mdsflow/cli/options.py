"""Flags, made from the declarations of the settings."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import click

from mdsflow.config import values
from mdsflow.config.declaration import Setting
from mdsflow.config.grid import Alternatives
from mdsflow.config.location import LOCATION, Location, location
from mdsflow.config.settings import Resources
from mdsflow.core.errors import InputError

Command = TypeVar("Command", bound=Callable[..., object])


def _argument(convert: Callable[[object], object]) -> Callable[[str], object]:
    """Return a type of argument that refuses what a setting does. click's own refusal could repeat a password."""

    def path(typed: str) -> object:  # click's help shows this name
        try:
            return convert(typed)
        except InputError as error:
            raise click.BadParameter(str(error)) from None

    return path


PATH = _argument(values.path)
STORE = _argument(location)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each result on stdout.")
in_store = click.option(
    "--store",
    type=STORE,
    default=Resources.store,
    show_default=True,
    help="The folder that holds the runs, or s3://bucket/prefix.",
)
of_dimensions = click.option("--dimensions", type=int, help="The map's dimensionality, if not the recommended one.")


def flags(settings: Mapping[str, Setting]) -> Callable[[Command], Command]:
    """Return a decorator that adds a flag for each of these settings."""

    def decorate(command: Command) -> Command:
        for name, setting in reversed(list(settings.items())):
            command = _flag(name, setting)(command)
        return command

    return decorate


def given(arguments: Mapping[str, object]) -> dict[str, object]:
    """Return the flags that were used. One that has one value is that value."""
    used = {}
    for name, value in arguments.items():
        if isinstance(value, tuple) and len(value) == 1:
            used[name] = value[0]
        elif value not in (None, ()):
            used[name] = value
    return used


def store_if_named(store: Location) -> Location | None:
    """Return `--store` if it was used. Otherwise a YAML file has its own."""
    source = click.get_current_context().get_parameter_source("store")
    return None if source is click.core.ParameterSource.DEFAULT else store


def _flag(name: str, setting: Setting) -> Callable[[Command], Command]:
    word = name.replace("_", "-")
    text = setting.description
    if setting.shown_default:
        text += f" [default: {setting.shown_default}]"
    # A repeated flag adds to a list, or else gives the values of a grid.
    collect = None if setting.type.is_list else lambda _context, _option, typed: Alternatives(dict.fromkeys(typed))
    if setting.type is values.BOOLEAN:
        return click.option(f"--{word}/--no-{word}", name, multiple=True, default=(), callback=collect, help=text)
    metavar = "PATH" if setting.type in (values.PATH, LOCATION) else "VALUE"
    return click.option(f"--{word}", name, multiple=True, callback=collect, metavar=metavar, help=text)
