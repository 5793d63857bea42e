"""Loading, ordering and inspecting plugins, and the three in examples/."""

import re
from pathlib import Path

import numpy as np
import pytest

from mo import convert_model
from mo.testing import check_rewrite, check_unchanged, load_passes, op_types
from tests.command import DEMO, ROOT, noise, onnx_model
from tests.rewrite.plugins import NEGATION, X, install, plugin, rule
from tests.support import assert_close, layer_types

EXAMPLES = ROOT / "examples"


def test_the_caffe_layer_example(mo):
    folder, x = EXAMPLES / "caffe_layer", noise(1, 6, 4, 4)
    mo("--input_proto", folder / "deploy.prototxt").assert_refused("Maxout")
    outcome = mo("--input_proto", folder / "deploy.prototxt", "--extensions", folder)
    assert_close(outcome.run(x), [x.reshape(1, 2, 3, 4, 4).max(2)])


def test_the_sub_graph_example(mo):
    folder = EXAMPLES / "tf_subgraph"
    outcome = mo("--check_passes -m", folder / "model.pbtxt", "--extensions", folder)
    assert 'type="SoftSign"' in outcome.files[0].read_text()
    assert_close(outcome.run(X), [X / (1 + abs(X))])
    Path("other.pbtxt").write_text((folder / "model.pbtxt").read_text().replace("float_val: 1", "float_val: 2"))
    outcome = mo("-m other.pbtxt --explain_pass FindSoftSign --extensions", folder)
    assert "expected the constant 1" in outcome.out
    assert_close(outcome.run(X), [X / (2 + abs(X))])


def test_the_fusion_example(b):
    b.output(b.matmul(b.matmul(b.parameter("x", (None, 4)), b.random(4, 8)), b.random(8, 3)), "y")
    merge = load_passes(EXAMPLES / "merge_matmuls.py")["MergeMatMuls"]
    assert op_types(check_rewrite(b.graph, merge)) == ["MatMul"]


def test_the_fusion_example_keeps_a_bottleneck(b):
    b.output(b.matmul(b.matmul(b.parameter("x", (None, 8)), b.random(8, 1)), b.random(1, 8)), "y")
    check_unchanged(b.graph, load_passes(EXAMPLES / "merge_matmuls.py")["MergeMatMuls"])


def test_a_custom_op_becomes_a_custom_layer(mo):
    flags = plugin("""
        class Wobble(CustomOp):
            sizes: Ints
            label: str
            def infer(self, x):
                return x.plain()

        @extractor("onnx", "Odd")
        def odd(b, node, x, *, sizes: Ints, label: str):
            return b.apply(Wobble(sizes=sizes, label=label), x)
    """)
    text = '(float[2] x) => (float[2] y) { y = Odd<sizes=[1,2], label="<&>">(x) }'
    xml = mo.on(text, flags).files[0].read_text()
    assert re.search(r'type="Wobble" version="extension">\s*<data sizes="1,2" label="&lt;&amp;&gt;"', xml)
    mo.on(text, f"{flags} --target onnx").assert_refused("Wobble")
    mo.on(text.replace("label=", "other=1, label="), flags).assert_refused("'other'", "y_node")


def test_a_built_in_extractor_is_replaced_only_on_request(mo):
    text = '@extractor("onnx", "Neg"{})\ndef double(b, node, x):\n    return x * 2\n'
    mo.on(NEGATION, plugin(text.format(""))).assert_refused("replace=True")
    assert_close(mo.on(NEGATION, plugin(text.format(", replace=True"), "second.py")).run(X), [2 * X])


@pytest.mark.parametrize(
    ("path", "base", "fires"),
    [
        ("my plugins/middle/a.py", "MiddleReplacementPattern", True),
        ("my plugins/back/a.py", "BackReplacementPattern", True),
        ("my plugins/back/ir/a.py", "BackReplacementPattern", True),
        ("my plugins/back/onnx/a.py", "BackReplacementPattern", False),
    ],
)
def test_a_folder_limits_a_pass_to_its_target(mo, path, base, fires):
    assert_close(mo.on(NEGATION, rule("m.x * 3", base=base, path=path)).run(X), [3 * X if fires else -X])


@pytest.mark.parametrize("line", ['disables = ("FoldScaleIntoProducer",)', 'replaces = "FoldScaleIntoProducer"'])
def test_a_plugin_can_take_a_built_in_pass_away(mo, line):
    by_flag = mo("--disable_passes FoldScaleIntoProducer -m", DEMO).files[0].read_text()
    assert mo(f"{rule(more=line)} -m", DEMO).files[0].read_text().count("Multiply") == by_flag.count("Multiply") > 0


def test_extensions_do_not_leak_into_the_next_call(mo):
    rule("b.relu(m.x)")
    assert layer_types(convert_model(onnx_model(NEGATION), extensions="plugin.py")) == ["Relu"]
    assert layer_types(convert_model(onnx_model(NEGATION))) == ["Negative"]


def test_an_installed_package_is_found_by_its_entry_point(mo, monkeypatch):
    rule("m.x * 3", path="site/my_passes/middle/triple.py")
    install("my_passes", monkeypatch)
    assert_close(mo.on(NEGATION).run(X), [3 * X])


def test_a_config_switches_a_pass_on_and_gives_it_attributes(mo):
    flags = rule('m.x * self.config["factor"]', "enabled = False")
    assert_close(mo.on(NEGATION, flags).run(X), [-X])
    Path("c.json").write_bytes(b'\xef\xbb\xbf[\r\n\t{"id": "AsProduct", "custom_attributes": {"factor": 5}}\r\n]')
    for flag in ("--transformations_config", "--tensorflow_use_custom_operations_config"):
        assert_close(mo.on(NEGATION, f"{flags} {flag} c.json").run(X), [5 * X])
    mo.on(NEGATION, "--transformations_config c.json").assert_refused("unknown pass 'AsProduct'")


@pytest.mark.parametrize(
    ("result", "more", "words"),
    [
        ("1 / 0", "", ["plugin.py, line 7", "pass AsProduct", "Node 'negate'", "ZeroDivisionError"]),
        ("None", "", ["AsProduct", "returns ports or a Skip"]),
        ("b.unsqueeze(m.x, [0])", "", ["AsProduct", "cannot replace"]),
        ("-m.x", "", ["never stop rewriting: AsProduct"]),
        ("m.x", 'run_after = ("MergeScale",)', ["unknown pass 'MergeScale'", "MergeScales"]),
        ("m.x", 'run_after = run_before = ("MergeTransposes",)', ["cycle"]),
        ("m.x", 'run_before = ("BatchNormToMulAdd",)', ["cannot run before"]),
        ("m.x", 'stage = "late"', ["unknown stage"]),
        ("m.x +", "", ["plugin.py", "SyntaxError"]),
    ],
)
def test_a_faulty_plugin_is_named(mo, result, more, words):
    mo.on(NEGATION, rule(result, more)).assert_refused(*words)


@pytest.mark.parametrize(
    "line",
    [
        "from mo.front.extractor import FrontExtractorOp",
        "from mo.ops.op import Op",
        "from mo.graph.graph import Graph, Node, rename_nodes",
        "from mo.front.common.replacement import FrontReplacementOp",
        "from extensions.ops.elementwise import Add",
        "from openvino.tools.mo.ops.op import Op",
    ],
)
def test_a_plugin_for_the_old_tool_is_sent_to_the_guide(mo, line):
    mo.on(NEGATION, plugin(line)).assert_refused("plugin.py", "docs/extensions.md")


def test_check_passes_names_the_pass_that_changes_the_numbers(mo):
    assert mo("--check_passes --scale 2 -m", DEMO).status == 0
    assert mo.on(NEGATION, f"{rule()} --check_passes").status == 0
    mo.on(NEGATION, f"{rule('m.x * -1.01', path='wrong.py')} --check_passes").assert_refused("AsProduct", "negate")


def test_explain_pass_gives_the_reason(mo):
    text = "(float[1,2,2,2] x) => (float[1,2,2,2] y) { c = Conv(x, w) [scale] y = Mul(c, k) }"
    outcome = mo.on(text, "--explain_pass FoldScaleIntoProducer", w=noise(2, 2, 1, 1), k=np.float32([2, 3]))
    assert "FoldScaleIntoProducer declined 'scale': the constant varies along an axis" in outcome.out


def test_list_passes_shows_plugins_in_their_place(mo):
    listing = mo(f"{rule()} --list_passes").out
    assert listing.index("middle/fuse") < listing.index("AsProduct") < listing.index("middle/simplify")


def test_dump_graphs_writes_each_stage(mo):
    assert mo("--dump_graphs dumps -m", DEMO).status == 0
    dumps = [path.read_text() for path in sorted(Path("dumps").iterdir())]
    assert "FusedBatchNormV3" in dumps[0]
    assert "BatchNorm<" in dumps[2]
    assert "BatchNorm<" not in dumps[-1]
