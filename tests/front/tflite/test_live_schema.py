"""A file leaves out each option that has its default, so ours must be those of LiteRT's flatbuffer schema."""

import collections
import importlib

import pytest

from mo.front.tflite.schema import MORE_OPTIONS, OPTIONS
from tests.front.defaults import NOT_GIVEN
from tests.front.lowering import registry

pytestmark = pytest.mark.frameworks


@pytest.fixture(scope="module")
def fields():
    """Our name and default for each field of a number or a flag, with the schema's default."""
    schema, found = importlib.import_module("ai_edge_litert.schema_py_generated"), []
    for union, tables in ((schema.BuiltinOptions, OPTIONS), (schema.BuiltinOptions2, MORE_OPTIONS)):
        names = {number: name for name, number in vars(union).items()}
        for number, text in tables.items():
            ours = [field.split(":") for field in text.split() if field != "-"]
            theirs = vars(getattr(schema, f"{names[number]}T")()).values()
            # A newer schema may have further fields at the end.
            pairs = zip(ours, list(theirs)[: len(ours)], strict=True)
            found += [(name, int(*stated), default) for (name, _, *stated), default in pairs if default is not None]
    return found


def test_the_reader_has_the_defaults_of_the_schema(fields):
    assert len(fields) > 100
    assert [field for field in fields if field[1] != field[2]] == []


def test_the_extractors_have_the_defaults_of_the_schema(fields):
    """Theirs apply to a node without a table of options."""
    defaults = collections.defaultdict(set)
    for name, _, default in fields:
        defaults[name].add(default)
    # The ops of two spatial axes have no stride along the depth, and never read this one.
    del defaults["stride_d"]
    faults = [
        f"{op}.{name} is not {parameter.default}"
        for op, extractor in registry().extractors("tflite").all().items()
        if not op.startswith("mo.")
        for name, parameter in extractor.signature.attributes.items()
        if name in defaults and parameter.default not in (parameter.empty, *NOT_GIVEN, *defaults[name])
    ]
    assert faults == []
