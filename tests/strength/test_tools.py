"""The checks on the tests can fail."""

import ast

from tests.strength.mutations import mutants
from tests.strength.reach import unreached
from tests.strength.skips import probe_skips
from tests.strength.statements import lines_that_run

RULE = """
class Rule:
    def rewrite(self, x, limit=2):
        if x < limit:
            return Skip("small")
        return x if x else Skip("small")
"""


def test_each_skip_records_itself_when_it_is_reached():
    tree, hits = ast.parse(RULE), set()
    lines = probe_skips(tree, "rule.py")
    namespace = {"Skip": str, "__hits__": hits}
    exec(compile(ast.fix_missing_locations(tree), "rule.py", "exec"), namespace)
    rewrite = namespace["Rule"]().rewrite
    assert (rewrite(3), hits) == (3, set())
    assert (rewrite(0, 0), [lines[key] for key in hits]) == ("small", [6])
    assert sorted(lines.values()) == [5, 6]


def test_what_no_test_has_reached_is_listed():
    missing = unreached({"onnx extractor of Relu"}, live=False)
    assert {"onnx extractor of Elu", "caffe extractor of PriorBox"} <= set(missing)
    assert not {"onnx extractor of Relu", "tf extractor of Relu"} & set(missing)
    assert any("RemoveNoOps.rewrite: _NOT_A_NO_OP" in line for line in missing)


def test_the_mutants_of_a_line():
    changed = {mutant.after.strip() for mutant in mutants(RULE, "rule.py") if mutant.line == 4}
    assert changed == {"if False:", "if (x <= limit):"}


def test_a_default_matters_wherever_its_function_runs():
    source = "def f(x=1):\n    y = x\n    return y\n\n\ndef g():\n    return 2\n"
    assert (list(lines_that_run(source, 1)), list(lines_that_run(source, 3))) == ([1, 2, 3], [3])
