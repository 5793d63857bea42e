"""The whole pipeline keeps the numbers of random graphs, on both runtimes. docs/testing.md tells of longer runs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mo import ops
from mo.back import half
from mo.graph.op import Op
from mo.testing import load_passes, op_types
from tests.ops.drawing import GENERATORS
from tests.random_graphs.cases import Case
from tests.random_graphs.near_misses import FAMILIES
from tests.random_graphs.shrinking import shrunk

_SEEDS = 100
_ONCE_WRONG = [
    20709, 20732, 30471, 40178, 40720, 40772, 200480, 220269, 220581, 222359, 231704, 232496, 234476, 240889, 242665,
    253639, 255189, 256982, 267699, 270880, 272397, 286940, 314239, 316010, 321026, 342917,
]  # fmt: skip
RUNS = [("onnx", "ALL"), ("ir", "ALL"), ("ir", "AVX2"), ("ir", "SSE41")]
_MARKED = [pytest.param(*run, marks=() if run[1] == "ALL" else pytest.mark.repeated) for run in RUNS]


def check_seeds(target, isa, count, *flags):
    first = count * RUNS.index((target, isa))
    command = [sys.executable, "-m", "tests.random_graphs", target, str(first), str(count), *flags]
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": isa, "MALLOC_PERTURB_": "190"}
    done = subprocess.run(command, env=environment, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.stdout.endswith(f"{count} right, 0 refused, 0 failed\n"), done.stdout + done.stderr


@pytest.mark.parametrize(("target", "isa"), _MARKED)
def test_numbers_survive_the_pipeline(target, isa, rounds):
    check_seeds(target, isa, _SEEDS * rounds)


@pytest.mark.repeated
@pytest.mark.parametrize(("target", "isa"), RUNS)
def test_near_misses_of_the_runtimes_fusions_keep_their_numbers(target, isa, rounds):
    check_seeds(target, isa, 8 * len(FAMILIES) * rounds, "--near-misses")


@pytest.mark.parametrize("seed", _ONCE_WRONG)
def test_rare_neighbours_that_openvino_got_wrong(seed):
    assert Case.drawn(seed, "ir").check() is None


def test_every_core_op_that_numpy_evaluates_has_a_generator():
    kinds = {item for item in vars(ops).values() if isinstance(item, type) and issubclass(item, Op)}
    evaluable = {kind for kind in kinds if kind.evaluate is not Op.evaluate}
    bases = {base for kind in kinds for base in kind.__mro__[1:]}
    # The passes make the sequence ops from Recurrent.
    built = {ops.Constant, ops.RNNSequence, ops.GRUSequence, ops.LSTMSequence}
    # These need several calls, and packed weights: test_state.py and test_small_files.py run them.
    apart = {ops.ReadValue, ops.Unpack}
    assert evaluable - bases - built - apart - set(GENERATORS) == set()


def case_of(b, y, **options):
    b.output(y, "y")
    feed = [b.rng.uniform(1, 2, port.shape).astype(port.dtype) for port in b.graph.inputs]
    return Case(b.graph, [feed], {"target": "ir", "compress_to_fp16": False} | options)


def test_a_faulty_pass_is_named_and_its_case_is_shrunk(b, monkeypatch):
    monkeypatch.setattr(load_passes()["SubtractToAdd"], "rewrite", lambda self, b, m: m.x + m.c)
    x = b.matmul(b.apply(ops.Tanh(), b.parameter("x", (2, 3))), b.random(3, 3))
    case = case_of(b, b.softmax(b.relu(x) - b.random(3), 1))
    failure = case.check()
    assert (failure.culprit, failure.symptom.split()[0]) == ("a pass", "SubtractToAdd")
    assert op_types(shrunk(case, failure, Case.check)[0].graph) == ["Subtract"]


def test_fp16_is_blamed(b, monkeypatch):
    monkeypatch.setattr(half.Damage, "is_harmful", False)
    case = case_of(b, b.matmul(b.parameter("x", (2, 8)), b.random(8, 8) * 1e-7), compress_to_fp16=True)
    assert case.check().culprit == "FP16"


def test_the_runtime_is_blamed(b):
    y = b.apply(ops.Log(), b.apply(ops.SoftPlus(), b.parameter("x", (9,)) * np.float32(-10)))
    assert case_of(b, y, disable_passes=("SoftPlusTail",)).check().culprit == "the runtime"
