"""A fixture that has no generator cannot be changed or recorded again."""

import re

import pytest

from tests.support import FIXTURES

FORMATS = sorted({path.parents[1].name for path in FIXTURES.glob("*/*/case.json")})
# These generators record a case twice, the second time under this suffix.
SECOND_FORM = {"paddle": "_pir", "pytorch": "_core"}
WITHOUT_GENERATOR = {
    "caffe": """
        alias_flatten_inplace alias_split_inplace fork_faster_rcnn fork_flownet_accum fork_flownet_correlation
        fork_interp_resample fork_shuffle_reorg fork_ssd mvn_after_fc phase_filters proposal_min_size resnet_narrow
        v1_layers
    """,
    "cntk": "nested_blocks resnet_narrow",
    "ir": "pillow_by_scales range_fraction_to_int",
    "mxnet": """
        gluon_lstm_bidirectional gluon_resnet_narrow json_0_11 json_0_8 pooling_v1 proposal ssd unrolled_lstm
        zero_state_concat
    """,
}


def generated_names(format):
    """The functions and the quoted words in a format's generators."""
    paths = [path for path in FIXTURES.glob("generators/*.py") if re.match(rf"(make_)?{format}(?![a-z])", path.name)]
    text = "".join(path.read_text(encoding="utf-8") for path in paths)
    return {*re.findall(r"(?m)^def (?:case_)?(\w+)", text), *re.findall(r'"(\w+)"', text)}


@pytest.mark.parametrize("format", FORMATS)
def test_every_fixture_is_named_by_a_generator(format):
    names = {name + suffix for name in generated_names(format) for suffix in ("", SECOND_FORM.get(format, ""))}
    folders = {path.parent.name for path in FIXTURES.glob(f"{format}/*/io.npz")}
    assert folders - names == set(WITHOUT_GENERATOR.get(format, "").split())
