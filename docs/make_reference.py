"""Write the reference pages, and the keywords that editors complete, from the declarations.

Run it from anywhere: python docs/make_reference.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import mdsflow
from mdsflow.api.settings import CATALOGUES
from mdsflow.config.settings import SECTIONS, TOP_LEVEL, flags_of
from mdsflow.config.values import BOOLEAN
from mdsflow.results import schema

PROJECT = Path(__file__).parents[1]
NOTICE = "Written by docs/make_reference.py. Edit the declarations, and run that."
FUNCTIONS = [getattr(mdsflow, name) for name in mdsflow.__all__ if name.islower()]


def settings_page():
    lines = [
        f"<!-- {NOTICE} -->\n# Settings\n",
        "Only `input` is required, and `input: FILE` or `metadata: FILE` is short for its `path`. Paths start at the",
        "YAML file; a flag's path starts at the working folder. A URL is refused, but for a store's `s3://`",
        "address. Flags override the file. In Python,",
        "`mdsflow.run` takes every flag as an argument, and `mdsflow.read` and `mdsflow.sweep` every key of `input`.\n",
        "A list under a key marked ✱, a repeated flag, or a [`grid`](studies.md) gives one run for each",
        "combination. `input` may itself be a list. Values are read as typed, whatever YAML would make of `007` or",
        "`no`, and words in any letter case.",
    ]
    tables = {"Top level": TOP_LEVEL} | {f"`{name}`": [group] for name, group in SECTIONS.items()}
    for title, groups in tables.items():
        lines += [f"\n## {title}\n", "| Key | Flag | Default | Meaning |", "|---|---|---|---|"]
        for name, setting in flags_of(*groups).items():
            lines.append(setting_row(setting, None if title == "`cluster`" else name.replace("_", "-")))
    return "\n".join(lines) + "\n"


def setting_row(setting, flag):
    key = f"`{setting.key}` ✱" if setting.expands else f"`{setting.key}`"
    flags = ""
    if flag:
        flags = f"`--no-{flag}`" if setting.default is True else f"`--{flag}`"
        if setting.type is BOOLEAN and setting.default is None:
            flags += f", `--no-{flag}`"
    meaning = setting.help
    if words := setting.type.words or sorted(CATALOGUES.get(setting.key, ())):
        meaning += f" One of {', '.join(f'`{word}`' for word in words)}."
    return f"| {key} | {flags} | {setting.shown_default} | {meaning} |"


def variables_page():
    lines = [
        f"<!-- {NOTICE} -->\n# Variables of a result\n",
        "[The store](store.md#attributes-of-a-result) lists the attributes.",
    ]
    groups = {
        "Always": schema.FITS,
        "Where the starts competed on a sample": schema.FULL,
        "With several raters": schema.RATERS,
        "With regions": schema.REGIONS,
        "With the choice of dimensionality": schema.CHOICE,
        "With metadata, or a table of counts": schema.EXPLANATION,
        "With tests of groups": schema.GROUP_TESTS,
        "The input, where it is needed again": schema.INPUT,
    }
    for title, group in groups.items():
        lines += [f"\n## {title}\n", "| Name | Over | Meaning |", "|---|---|---|"]
        lines += [f"| `{name}` | {', '.join(variable.over)} | {variable.meaning} |" for name, variable in group.items()]
    return "\n".join(lines) + "\n"


def functions_page():
    lines = [
        f"<!-- {NOTICE} -->\n# Functions\n",
        "All are in `mdsflow`. [Python](python.md) shows them at work. The examples run from the project's folder.",
    ]
    for function in FUNCTIONS:
        lines += function_section(function)
    return "\n".join(lines) + "\n"


def function_section(function):
    summary, parameters, example = re.split(r"\n\n(?:Parameters|Examples)\n-+\n", inspect.getdoc(function))
    meanings = dict(re.findall(r"^(\w+)\n((?: +.*\n?)+)", parameters, re.MULTILINE))
    lines = [f"\n## `{function.__name__}`\n", summary, "\n| Parameter | Default | Meaning |", "|---|---|---|"]
    for name, parameter in own_parameters(function).items():
        default = "" if parameter.default is parameter.empty else f"`{parameter.default}`"
        lines.append(f"| `{name}` | {default} | {' '.join(meanings[name].split())} |")
    if keywords := keyword_parameters(function):
        names = ", ".join(f"`{name}`" for name in keywords)
        lines.append("\n" + textwrap.fill(f"It also takes these [settings](settings.md): {names}.", 120))
    return [*lines, f"\n```pycon\n{example}\n```"]


def own_parameters(function):
    """Return the parameters that stand in a function's source."""
    code = inspect.unwrap(function).__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return {name: inspect.signature(function).parameters[name] for name in names}


def keyword_parameters(function):
    """Return the parameters that `**settings` stands for."""
    own = own_parameters(function)
    return {name: parameter for name, parameter in inspect.signature(function).parameters.items() if name not in own}


def keywords_module():
    lines = [
        f'"""The settings that each public function takes, for editors and type checkers.\n\n{NOTICE}\n"""\n',
        "from collections.abc import Iterable, Mapping, Sequence",
        "from pathlib import Path",
        "from typing import TypedDict",
    ]
    for function in FUNCTIONS:
        if keywords := keyword_parameters(function):
            lines.append(f"\n\nclass {function.__name__.capitalize()}Keywords(TypedDict, total=False):")
            lines += [f"    {name}: {parameter.annotation}" for name, parameter in keywords.items()]
    return "\n".join(lines) + "\n"


FILES = {
    "docs/settings.md": settings_page,
    "docs/variables.md": variables_page,
    "docs/functions.md": functions_page,
    "mdsflow/api/keywords.py": keywords_module,
}

if __name__ == "__main__":
    for name, write in FILES.items():
        (PROJECT / name).write_text(write(), "utf-8")
