"""The templates. All of the page's HTML comes through here, so a run's text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from harness_compare.cases import themes
from harness_compare.results import wording
from harness_compare.views import blocks, drawings, harness_notes, probes, remedies, scorecard


@cache
def _environment() -> jinja2.Environment:
    here = Path(__file__).parent
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([here / "templates", here]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: blocks.inert(value) if type(value) is str else value,
    )
    environment.globals |= {
        "cell": blocks.cell,
        "drawings": drawings,
        "full_name": harness_notes.full_name,
        "guide": themes.guide,
        "notes": harness_notes,
        "probes": probes,
        "remedies": remedies,
        "scorecard": scorecard,
        "wording": wording,
    }
    return environment


def page(**context: Any) -> str:
    return _environment().get_template("page.html.jinja").render(context)


def part(template: str, macro: str, *arguments: Any) -> Markup:
    module = _environment().get_template(f"{template}.html.jinja").module
    return Markup(getattr(module, macro)(*arguments))
