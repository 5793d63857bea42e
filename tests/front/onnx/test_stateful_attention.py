"""With --stateful, GroupQueryAttention reads its padding from the attention mask, and its cache only grows."""

import numpy as np
import pytest

import mo
from tests.front.onnx.models import normal, parsed
from tests.support import assert_close, run_calls, run_onnxruntime

GRAPH = """(float[b,t,64] inputs_embeds, int64[b,n] attention_mask,
    float[b,1,p,16] "past_key_values.0.key", float[b,1,p,16] "past_key_values.0.value")
    => (float[b,t,32] y, float[b,1,n,16] "present.0.key", float[b,1,n,16] "present.0.value")
    <int64[1] time = {1}, int64 one = {1}> {
    counts = ReduceSum<keepdims = 0>(attention_mask, time)  lasts = Sub(counts, one)  last_steps = Cast<to = 6>(lasts)
    sizes = Shape(attention_mask)  length = Gather(sizes, one)  total = Cast<to = 6>(length)
    y, "present.0.key", "present.0.value"
    = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1, do_rotary = 1>(
        inputs_embeds, "", "", "past_key_values.0.key", "past_key_values.0.value",
        last_steps, total, cosines, sines) }"""


@pytest.mark.parametrize("padding", [0, 2])
def test_padding_in_front_of_a_prompt_changes_nothing(padding):
    """ONNX Runtime runs the source on the whole sequence at once, without the padding."""
    angles, steps, empty = normal(8, 8), normal(1, 5, 64), np.zeros((1, 1, 0, 16), np.float32)
    source = parsed(GRAPH, cosines=np.cos(angles), sines=np.sin(angles))
    want = run_onnxruntime(source.SerializeToString(), [steps, np.ones((1, 5), np.int64), empty, empty])[0]
    padded, mask = np.hstack([normal(1, padding, 64), steps]), np.int64([[0] * padding + [1] * 5])
    spans = [(0, padding + 2), (padding + 2, padding + 3), (padding + 3, padding + 5)]
    feeds = [
        {"inputs_embeds": padded[:, a:b], "attention_mask": mask[:, :b], "beam_idx": np.int32([0])} for a, b in spans
    ]
    calls = run_calls(mo.convert_model(source, stateful=True, compress_to_fp16=False).to_openvino(), feeds)
    assert_close([np.hstack([outputs[0] for outputs in calls])[:, padding:]], [want], 1e-4)
