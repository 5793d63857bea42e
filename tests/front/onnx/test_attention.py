"""The standard's Attention, where the number of the queries' heads is known only when the model runs."""

import numpy as np
import pytest

import mo
from tests.command import noise, onnx_model
from tests.support import assert_close, run, run_onnxruntime


def attention(mask, attributes=""):
    model = onnx_model(f"""(float[B,H,T,8] q, float[B,2,S,8] k, float[B,2,S,6] v, {mask} mask) => (float[B,H,T,6] y) {{
        y = Attention{attributes}(q, k, v, mask) }}""")
    model.opset_import[0].version = 23
    return model


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize(
    ("mask", "attributes"), [("float[B,H,T,S]", ""), ("bool[B,1,T,S]", "<scale=0.7>"), ("float[T,S]", "<is_causal=1>")]
)
def test_any_number_of_heads_may_share_the_keys(target, mask, attributes):
    source = attention(mask, attributes)
    model = mo.convert_model(source, target=target, compress_to_fp16=False)
    for batch, heads, time in [(2, 6, 3), (1, 2, 5), (1, 4, 1)]:
        sizes = {"B": batch, "H": heads, "T": time, "S": 5, "1": 1}
        values = noise(*(sizes[name] for name in mask.partition("[")[2][:-1].split(",")), seed=3)
        feed = {
            "q": noise(batch, heads, time, 8),
            "k": noise(batch, 2, 5, 8, seed=1),
            "v": noise(batch, 2, 5, 6, seed=2),
            "mask": (values > 0) | (np.arange(5) == 0) if mask.startswith("bool") else values,
        }
        assert_close(run(model, feed), run_onnxruntime(source.SerializeToString(), feed))


def test_the_keys_are_not_copied():
    written = mo.convert_model(attention("float[T,S]"), target="onnx").to_onnx()
    assert not {"Expand", "Tile"} & {node.op_type for node in written.graph.node}
