"""Giving a public function a named, typed and described parameter for each setting that it takes.

The function itself ends in `**settings`. `help` and notebooks see the signature made here.
Editors and type checkers see the matching class in `keywords.py`, which is written from it.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import TypeVar

from mdsflow.config.declaration import Setting
from mdsflow.config.settings import Resources, flags_of

Function = TypeVar("Function", bound=Callable[..., object])

_INDENT = "    "
_WIDTH = 110
_SETTINGS_ENTRY = re.compile(r"^\*\*settings\n(?: +.*\n)+", re.MULTILINE)


def takes(settings: Mapping[str, Setting], *, batches: bool = False) -> Callable[[Function], Function]:
    """Return a decorator that spells out these settings. With `batches`, each of a run also takes a list."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = [
            _parameter(name, setting, batches) for name, setting in settings.items() if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]

        docstring = inspect.getdoc(function) or ""
        entries = "".join(_entry(name, setting) for name, setting in settings.items() if f"\n{name}\n" not in docstring)
        function.__doc__ = _SETTINGS_ENTRY.sub(lambda _: entries, docstring)
        return function

    return decorate


def _parameter(name: str, setting: Setting, batches: bool) -> inspect.Parameter:
    annotation = setting.type.annotation
    if batches and not setting.takes_a_list and name not in ("name", *flags_of(Resources)):
        annotation += f" | Sequence[{annotation}]"
    # None leaves a setting to its default, or to the YAML file.
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=f"{annotation} | None")


def _entry(name: str, setting: Setting) -> str:
    text = setting.description
    if setting.shown_default:
        text += f" Default: {setting.shown_default}."
    return f"{name}\n{textwrap.fill(text, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)}\n"
