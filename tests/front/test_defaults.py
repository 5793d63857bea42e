"""A file may leave out an attribute that has its default, so ours must be the framework's."""

import pytest

from tests.front.defaults import recorded, wrong_defaults


@pytest.mark.parametrize("format", ["caffe", "ir", "mxnet", "paddle", "pytorch", "tf"])
def test_every_op_has_the_defaults_of_its_framework(format):
    assert len(recorded(format)) > 20
    assert [fault for op in recorded(format) for fault in wrong_defaults(format, op, 0)] == []
