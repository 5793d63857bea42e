"""Makes reports, and reads the facts that a page embeds."""

import json
import re
from pathlib import Path

from tests.command import ROOT, noise

FIXTURES = ROOT / "tests/fixtures"
MOBILENET = FIXTURES / "tf/mobilenet_v1/frozen.pb"
PREPROCESSED = "--input_shape [1,65,48,3] -ms [123,117,104] --scale_values [58,57,59]"

# An If inside a Loop. Both read tensors of the graphs around them.
NESTED = """(float[2,3] x, bool flag) => (float[2,3] y) <int64 count = {5}, bool go = {1}> {
    [repeat] y = Loop(count, go, x) <body = step (int64 i, bool c, float[2,3] h) => (bool again, float[2,3] next) {
        again = Identity(c)
        [choose] next = If(flag) <
            then_branch = yes () => (float[2,3] a) { [project] p = MatMul(h, inner_weights) [wave] a = Sin(p) },
            else_branch = no () => (float[2,3] b) { [shift] b = Add(h, x) }>
    }>
}"""
NESTED_WEIGHTS = {"inner_weights": noise(3, 3)}

# Only the second layer has weights that FP16 rounds.
ROUNDED = """(float[4,64] x) => (float[4,64] y) {
    [bend] a = Tanh(x) [rounded] b = MatMul(a, w) [clip] y = Relu(b)
}"""
ROUNDED_WEIGHTS = {"w": noise(64, 64)}


def facts(path="r.html"):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path(path).read_text("utf-8"), re.DOTALL)[1])


def boxes_of(side, op):
    return [box for box in side["boxes"] if box["op"] == op]


def source_names(data, box):
    return [data["sides"][0]["boxes"][at]["name"] for at in box["sources"]]


def stored_weights(box):
    operands = [weight for tensor in box["inputs"] for weight in tensor.get("weights", [tensor])]
    return [tensor["dtype"] + tensor["shape"] for tensor in operands if "values" in tensor]
