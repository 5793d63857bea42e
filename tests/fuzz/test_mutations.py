"""A short, seeded run of what `make fuzz` does at length."""

import random

import pytest

from tests.fuzz.subjects import PARSERS, mutate, subjects


@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_input_converts_or_gives_a_typed_error(parser, rounds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, generator = subjects(parser), random.Random(parser)
    assert found
    for _ in range(40 * rounds):
        subject = generator.choice(found)
        subject.attempt(mutate(subject.data, generator), tmp_path)
