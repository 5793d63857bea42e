"""Nodes that no framework would write or run. Each must be refused by name, with the reason, and not crash."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from mo.errors import ModelError, UnsupportedError
from tests.front.lowering import lower_node

FORMATS = sorted(path.stem for path in Path(__file__).with_name("misfits").glob("*.py"))


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: f"{format}/misfits")
def test_misfits_are_refused(format):
    faults = []
    for words, *nodes in importlib.import_module(f"tests.front.misfits.{format}").MISFITS:
        for at, node in enumerate(nodes):
            try:
                with np.errstate(all="ignore"):
                    lower_node(format, *node)
                faults.append(f"{node.op} ({words}, number {at}) is not refused")
            except (ModelError, UnsupportedError) as error:
                if words not in error.message or error.node != "probed":
                    faults.append(f"{node.op} ({words}, number {at}): {error}")
    assert not faults, "\n".join(faults)
