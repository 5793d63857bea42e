"""Puts the facts, the style and the scripts into one file."""

from __future__ import annotations

import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from mo.options.flags import Options
from mo.report.facts import gather

if TYPE_CHECKING:
    from mo.verify.results import Verification

# They share one scope, and each may use those before it as it loads.
_SCRIPTS = "dom model layout scene minimap pane panel selection search keyboard summary tables main".split()


def render_report(options: Options, verification: Verification | None) -> str:
    # The scripts build the page from text nodes alone, so this is the one place where a name could become markup.
    data = json.dumps(gather(options, verification), separators=(",", ":")).replace("<", "\\u003c")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(css=_asset("page.css"), js=script, data=data)


def _asset(name: str) -> str:
    return files("mo.report.assets").joinpath(name).read_text("utf-8")
