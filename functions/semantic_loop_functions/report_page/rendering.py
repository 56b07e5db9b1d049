"""Rendering a template. Each page is one file with no script, and every value in it is escaped."""

import shlex
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from semantic_loop.models.fields import DEFAULT_LIMIT
from semantic_loop_functions.report_page import answers, charts, figures, picks, units

STYLE = (files(__package__) / "templates" / "style.css").read_text(encoding="utf-8")


def content_policy(style: str) -> str:
    """Each page repeats it in a tag, so that it also binds a saved file."""
    digest = b64encode(sha256(style.encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; "
        "form-action 'self'; base-uri 'none'"
    )


def render(template: str, **values: object) -> str:
    """As a file to save: with no link or form that needs a server."""
    return _saved().get_template(template).render(values, layout="base.html", visit=None)


def environment(style: str) -> Environment:
    made = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(
        style=style,
        content_policy=content_policy(style),
        most_variants=DEFAULT_LIMIT,
        axis_reaching=charts.Axis.reaching,
        is_quiet=answers.is_quiet,
        siblings=figures.Siblings,
    )
    made.filters.update(
        ago=figures.ago,
        amount=figures.amount,
        as_text=figures.as_text,
        brief=figures.brief,
        chance=figures.chance,
        change=figures.change,
        counted=figures.counted,
        day=figures.day,
        moment=figures.moment,
        motive=picks.motive,
        number="{:,.0f}".format,
        percent="{:.0%}".format,
        plain_counts=units.plain_counts,
        shell=shlex.quote,
        totals=units.totals,
    )
    return made


@cache
def _saved() -> Environment:
    return environment(STYLE)
