"""What the driver asks of its rules, and when."""

from mo import convert_model, ops
from mo.plugin import MiddleReplacementPattern, Skip, p
from mo.testing import check_rewrite, op_types
from tests.command import DEMO, onnx_model
from tests.rewrite.plugins import NEGATION, X, plugin, rule
from tests.support import assert_close

ASKING = """
class Ask(MiddleReplacementPattern):
    stage = ("canonicalize", "fuse", "simplify", "back/legalize")
    is_local = {}
    pattern = p.op(ops.Negative, p.any("x"))
    def rewrite(self, b, m):
        self.context.warn(f"asked {{len(self.context.warnings)}}")
        return Skip("only counting")

class Elsewhere(MiddleReplacementPattern):
    pattern = p.op(ops.Abs, p.any("x"))
    def rewrite(self, b, m):
        return b.maximum(m.x, 0) * 2 - m.x
"""


def test_a_local_rule_is_not_asked_again_about_what_has_not_changed(mo):
    model, counts = onnx_model("(float[2] x) => (float[2] y, float[2] z) { y = Neg(x) z = Abs(x) }"), []
    for is_local in (True, False):
        plugin(ASKING.format(is_local), f"{is_local}.py")
        counts.append(len(convert_model(model, extensions=f"{is_local}.py").warnings))
    assert 1 == counts[0] < counts[1]


def test_the_work_on_a_chain_is_linear(b):
    attempts = []

    class _Cancel(MiddleReplacementPattern):
        pattern = p.op(ops.Negative, p.any("x"))

        def rewrite(self, b, m):
            attempts.append(m.root)
            return m.x.node.inputs[0] if isinstance(m.x.op, ops.Negative) else Skip("a single one")

    x = b.parameter("x", (2,))
    for _ in range(401):
        x = -x
    b.output(x, "y")
    assert op_types(check_rewrite(b.graph, _Cancel)) == ["Negative"]
    assert len(attempts) <= 2 * 401


def test_a_rule_that_runs_once_may_wrap_its_root(mo):
    assert_close(mo.on(NEGATION, rule("b.relu(m.root.output)", "once = True")).run(X), [(-X).clip(0)])


def test_the_listing_is_the_schedule_of_the_format_and_the_target(mo):
    for_ir, for_onnx = (mo(f"--list_passes --target {target} -m", DEMO).out for target in ("ir", "onnx"))
    assert "FoldScaleIntoConsumer" in for_ir
    assert "FencePadBeforeSamePool" in for_ir
    assert "FencePadBeforeSamePool" not in for_onnx
