"""Filling in the templates of the report and of the index, and linking the one to the other."""

import re
from functools import cache
from html import escape, unescape

import jinja2
from markupsafe import Markup

from mdsflow.config.writing import yaml_line
from mdsflow.core.wording import (
    counted,
    in_dimensions,
    mark_of,
    on_sampling,
    p_value,
    verdict_in_words,
    with_error,
)
from mdsflow.report.text import valid_text

_LONGEST_WORD = 12  # letters that a table keeps on one line
_NAVIGATION = re.compile(r'<nav>(?:<a href="([^"]*)">[^<]*</a>)?</nav>')


def render(template: str, **values: object) -> str:
    """Fill in a page. Text is escaped."""
    return _environment().get_template(template).render(**values)


def with_index_link(page: str, link: str) -> str:
    """Return a report that leads to its batch's index, by a relative address. An empty one leaves it as it is."""
    if not link:
        return page
    return _NAVIGATION.sub(lambda _: f'<nav><a href="{escape(link)}">Index of the batch</a></nav>', page, count=1)


def index_link_in(page: str) -> str:
    """Return the address of the index that a report leads to, or nothing."""
    found = _NAVIGATION.search(page)
    return unescape(found[1] or "") if found else ""


def _breakable(value: object) -> Markup:
    """Return a table's cell in which a long word may break, so that the table fits a phone or a sheet of paper."""
    text = valid_text(str(value))
    if max(map(len, text.split()), default=0) > _LONGEST_WORD:
        return Markup('<span class="breakable">{}</span>').format(text)
    return Markup.escape(text)


def _valid_unless_markup(value: object) -> object:
    """Clean the text that a template is about to escape. Scripts and JSON are marked as safe, and stay as they are."""
    return value if hasattr(value, "__html__") else valid_text(value)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_valid_unless_markup,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        breakable=_breakable,
        counted=counted,
        in_dimensions=in_dimensions,
        p_value=p_value,
        verdict_in_words=verdict_in_words,
    )
    environment.globals.update(with_error=with_error, mark_of=mark_of, on_sampling=on_sampling, yaml_line=yaml_line)
    return environment
