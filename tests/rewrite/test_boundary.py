"""An author's ordinary slips either work, or give one message with the place and what to write instead."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from mo import convert_model
from mo.testing import check_rewrite, check_unchanged, load_passes, op_types
from tests.command import ROOT, onnx_model
from tests.rewrite.plugins import NEGATION, X, install, plugin, rule
from tests.support import assert_close, layer_types

ODD = "(float[2,4] x) => (float[2,4] y) { y = Odd(x) }"
RULE = "class Mine(MiddleReplacementPattern):\n    {}\n    def rewrite(self, b, m):\n        return m.x"
DOUBLE = """
class Double(CustomOp):
    {more}
    def infer(self, x):
        return x
    def evaluate(self, x):
        return {factor} * x

@extractor("onnx", "Neg", replace=True)
def double(b, node, x):
    return b.apply(Double({given}), x)
"""


def doubling(more="", given="", factor=2):
    return DOUBLE.format(more=more, given=given, factor=factor)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RULE.format("pattern = p.op(ops.Log, ops.Exp)"), ["p.op(ops.Exp"]),
        (RULE.format('pattern = p.op("Neg", p.any("x"))'), ["'Neg'", "ops.Relu"]),
        (RULE.format("def pattern(self): pass"), ["class attribute"]),
        ('@emitter("ir", ops.Negative)\ndef negative(op): pass', ["(w, op, *inputs)"]),
        ('@emitter("ir", ops.Negative)\ndef negative(w, op, x, y): pass', ["(w, op, x0)"]),
        ('@emitter("ir", ops.Negative)\ndef negative(w, op, x): pass', ["returns None"]),
        ('@extractor("onxx", "Odd")\ndef odd(b, node, x): return x', ["'onxx'", "onnx"]),
    ],
)
def test_a_slip_is_named_with_its_place(mo, text, words):
    mo.on(NEGATION, plugin(text)).assert_refused("plugin.py, line", *words)


def test_an_attribute_may_be_typed_as_a_list(mo):
    flags = plugin('@extractor("onnx", "Odd")\ndef odd(b, node, x, *, axes: list[int]): return b.reverse(x, axes)')
    assert_close(mo.on(ODD.replace("Odd", "Odd<axes=[1]>"), flags).run(X), [X[:, ::-1]])


def test_each_extractor_of_a_loop_counts(mo):
    flags = plugin("""
        for name, factor in (("Odd", 3), ("Even", 2)):
            extractor("onnx", name)((lambda factor: lambda b, node, x: x * factor)(factor))
    """)
    assert_close(mo.on(ODD.replace("y = Odd(x)", "t = Odd(x) y = Even(t)"), flags).run(X), [6 * X])


def test_an_op_that_infers_its_operand_does_not_vanish_on_a_constant(mo):
    text = "(float[2] x) => (float[2] y) { k = Neg(c) y = Add(x, k) }"
    outcome = mo.on(text, plugin(doubling()), c=np.float32([1, 2]))
    assert_close(outcome.run(np.float32([10, 10])), [np.float32([12, 14])])


def test_an_array_attribute_reaches_the_ir_whole(mo):
    flags = plugin("import numpy as np" + doubling("table: Array", "table=np.arange(2000)"))
    assert f'table="{",".join(map(str, range(2000)))}"' in mo.on(NEGATION, flags).files[0].read_text()


def test_a_custom_op_reaches_onnx_in_its_own_domain(mo):
    flags = plugin(doubling('domain = "com.acme"\n    k: int', "k=3"))
    model = onnx.load(mo.on(NEGATION, f"{flags} --target onnx").files[0])
    onnx.checker.check_model(model)
    (node,) = model.graph.node
    assert (node.domain, node.op_type, node.attribute[0].i) == ("com.acme", "Double", 3)


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_without_its_library_a_custom_op_is_verified_in_numpy(mo, target):
    flags = plugin(doubling('domain = "com.acme"', factor=-1))
    outcome = mo.on(NEGATION, f"{flags} --verify --target {target}")
    assert outcome.status == 0
    assert "the runtime lacks Double" in outcome.out
    wrong = plugin(doubling('domain = "com.acme"'), "wrong.py")
    assert mo.on(NEGATION, f"{wrong} --verify --target {target}").status == 3


def test_a_pass_is_explained_when_the_conversion_fails(mo):
    flags = plugin("""
        class Mine(FrontReplacementPattern):
            pattern = p.op("Odd", p.any("x"))
            def rewrite(self, graph, m):
                return Skip("not today")
    """)
    outcome = mo.on(ODD, f"{flags} --explain_pass Mine")
    assert outcome.status == 1
    assert "Mine declined 'y_node': not today" in outcome.out + outcome.err


def test_a_front_pass_can_be_tested(tmp_path):
    folder = ROOT / "examples/tf_subgraph"
    find = load_passes(folder)["FindSoftSign"]
    assert op_types(check_rewrite(folder / "model.pbtxt", find, extensions=folder)) == ["SoftSign"]
    other = tmp_path / "other.pbtxt"
    other.write_text((folder / "model.pbtxt").read_text().replace("float_val: 1", "float_val: 2"))
    check_unchanged(other, find, extensions=folder)


def test_an_installed_package_is_loaded_once_under_its_own_name(mo, monkeypatch):
    plugin(doubling(), "site/acme_once/ops.py")
    text = """
        from acme_once.ops import Double
        class Lower(MiddleReplacementPattern):
            pattern = p.op(Double, p.any("x"))
            def rewrite(self, b, m):
                return m.x + m.x
    """
    plugin(text, "site/acme_once/middle/lower.py")
    install("acme_once", monkeypatch)
    assert_close(mo.on(NEGATION).run(X), [2 * X])


def test_threads_keep_their_own_plugins(mo):
    rule("b.relu(m.x)", path="a.py")
    rule("b.sqrt(m.x)", path="b.py")

    def convert(extensions):
        return layer_types(convert_model(onnx_model(NEGATION), extensions=extensions))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(convert, ["a.py", "b.py", None] * 4)) == [["Relu"], ["Sqrt"], ["Negative"]] * 4
