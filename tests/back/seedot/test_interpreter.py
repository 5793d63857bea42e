"""The interpreter on small programs, with results worked out from Athos's rules, and the reading of pickles."""

import enum
import pickle
import sys
import types

import numpy as np
import pytest

from mo.back.seedot import tree
from mo.back.seedot.interpreter import Machine
from mo.back.seedot.kernels import Window
from mo.back.seedot.manifest import FixedPoint
from mo.back.seedot.tree import CLIENT, Let, Node, integer, operator, reference
from mo.errors import ModelError, MoError, UnsupportedError, VerificationError


def node(kind, **fields):
    names = {key: reference(value) for key, value in fields.items() if "xpr" in key and isinstance(value, str)}
    return Node(kind, fields | names | ({"op": operator(fields["op"])} if "op" in fields else {}))


def func(name, x="x"):
    return node("Func", op=name, expr=x)


def bop(name, left="x", right="x", options=None):
    return node("BOp", expr1=left, op=name, expr2=right, options=options)


def window(size=2, pads=(0, 0), count=2):
    return Window((size,) * count, (1,) * count, [pads] * count).options()


def pool(kind, x="x", **options):
    return node("Pool", poolType=kind, expr=x, options=window(**options))


def reduce(name, axes, shape):
    return node("Reduce", expr="x", op=name, reductionAxesList=axes, keepdims=False, outShape=shape)


def call(name, shape, *arguments):
    return node("UninterpFuncCall", funcName=name, outputShape=shape, argsList=[*map(reference, arguments), integer(0)])


def output(name):
    return node("Output", expr=name, outputToParty=CLIENT)


def program(shape, *steps):
    """The input is x, and the steps are a, b and so on. The last is the output."""
    lets = [Let("x", node("Input", shape=list(shape), inputByParty=CLIENT)), *map(Let, "abcdef", steps)]
    return [*lets, Let("", output(lets[-1].name))]


def run(x, *steps, scale=2, bits=64):
    machine = Machine(FixedPoint(scale, bits), np.ravel(x), np.zeros(0, np.int64))
    return machine.run(tree.loads(tree.dumps(program(np.shape(x), *steps)), "test"))[-1].tolist()


def test_a_product_comes_down_by_a_shift_that_rounds_down():
    assert run([5, -3], node("UOp", op="SUB", expr="x"), bop("ElemWiseMul", "x", "a")) == [-25 >> 2, -9 >> 2]


def test_an_operand_is_lowered_in_place_except_by_relu():
    square = bop("ElemWiseMul")
    assert run([3], square, func("RELU", "a"), bop("ADD", "a", "a"), bop("ADD", "c", "c")) == [36 >> 2]
    assert run([3], square, bop("ElemWiseMul", "a", "x"), bop("ADD", "a", "a"), bop("ADD", "c", "c")) == [4 * (9 >> 2)]


def test_avg_pool_rounds_down_and_mean_toward_zero():
    assert run([[[[-1], [-2]], [[-2], [-2]]]], pool("AvgPool")) == [[[[-2]]]]
    assert run([[-1, -2, -2, -2]], reduce("Mean", [1], [1])) == [-1]


def test_reshape_with_an_order_permutes():
    x = np.arange(24).reshape(1, 2, 3, 4)
    assert run(x, node("Reshape", expr="x", shape=[1, 3, 4, 2], order=[1, 4, 2, 3])) == x.transpose(0, 2, 3, 1).tolist()


def test_products_past_the_digits_of_a_float_are_exact():
    assert run([2**30 + 1], bop("ElemWiseMul"), scale=0) == [(2**30 + 1) ** 2]


@pytest.mark.parametrize(("x", "bits", "needed"), [(2**16, 32, 34), (2**40, 64, 82)])
def test_overflow_names_the_step_and_the_bits(x, bits, needed):
    with pytest.raises(VerificationError, match=f"Node 'a': overflow: a value needs {needed} bits"):
        run([x], bop("ElemWiseMul"), bits=bits)


CUBE, ROW = (2, 2, 2, 2), (2, 2)
UNEVEN = window(pads=(0, 1)) | {"outputImgH": 2, "outputImgW": 2}
FAULTS = [
    *((f"miscomputes {name}", ROW, [func(name)]) for name in ("TANH", "SQRT", "RSQRT", "HARDSIGMOID")),
    *((f"fails on {name}", ROW, [bop(name)]) for name in ("DIV", "ElemWiseDiv")),
    *((f"fails on {kind}", ROW, [node(kind, expr="x")]) for kind in ("Gather", "Unsqueeze")),
    ("SIGMOID of rank 2", ROW, [func("SIGMOID")]),
    ("SIGMOID in 32 bits", [2], [bop("ElemWiseMul"), func("SIGMOID", "a")]),
    ("SIGMOID at scale 2", [2], [func("SIGMOID")]),
    ("RELU of rank 3", (2, 2, 2), [func("RELU")]),
    ("swaps a RELU", CUBE, [func("RELU"), pool("MaxPool", "a")]),
    ("pads a MaxPool with zeros", CUBE, [pool("MaxPool", pads=(1, 0))]),
    ("pool of rank 2", ROW, [pool("AvgPool")]),
    ("Reduce over inner axes", CUBE, [reduce("Mean", [1, 2], [2, 2])]),
    ("one side of a matrix product", ROW, [bop("MUL")]),
    ("matrices of rank 2", CUBE, [bop("MUL")]),
    ("pads of this CONVTRANSPOSE", CUBE, [bop("CONVTRANSPOSE", options=UNEVEN)]),
    ("3-D CONVTRANSPOSE", (*CUBE, 2), [bop("CONVTRANSPOSE", options=window(count=3))]),
    ("groups for a 2-D CONV", (*CUBE, 2), [bop("CONV", options=window(count=3) | {"group": 2})]),
    ("Concat3T of rank 2", ROW, [call("Concat3T", [6, 2], *"xxx")]),
    ("Pad of rank 2", ROW, [call("Pad", [2, 2], "x")]),
    ("no routine Softmax", ROW, [call("Softmax", [2, 2], "x")]),
    ("FusedBatchNorm of rank 2", ROW, [node("FusedBatchNorm", expr="x", multExpr="x", addExpr="x")]),
    ("ArgMax for the last axis", CUBE, [node("ArgMax", expr="x", dim=integer(3), outputShape=[2, 2, 2])]),
    ("routines for rank 6", ROW, [node("Reshape", expr="x", shape=[1, 1, 1, 1, 2, 2], order=None)]),
    ("nested BOp", ROW, [bop("ADD", bop("ADD"))]),
    ("nested Float", ROW, [bop("ElemWiseMul", "x", node("Float", value=2))]),
    ("bound to another", ROW, [reference("x")]),
    ("something else reads", ROW, [output("x"), func("RELU")]),
]


@pytest.mark.parametrize(("words", "shape", "steps"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_what_athos_gets_wrong_is_refused(words, shape, steps):
    with pytest.raises(UnsupportedError, match=words):
        run(np.full(shape, -1), *steps)


def test_a_small_program_cannot_ask_for_a_huge_array():
    with pytest.raises(ModelError, match="more than"):
        run(np.ones(CUBE, int), pool("AvgPool", pads=(10**6, 0)))


@pytest.fixture
def classes(monkeypatch):
    """A module of empty classes under the name of Athos's, with other numbers for the enums than any version has."""
    module = types.ModuleType("AST.AST")
    for kind in ("Let", "ID", "Input", "Output", "Func"):
        setattr(module, kind, type(kind, (), {"__module__": "AST.AST"}))
    module.Party, module.Operators = enum.Enum("Party", "CLIENT SERVER"), enum.Enum("Operators", "RELU")
    monkeypatch.setitem(sys.modules, "AST", types.ModuleType("AST"))
    monkeypatch.setitem(sys.modules, "AST.AST", module)
    return module


def test_python_reads_our_pickle_as_fresh_objects_with_every_field(classes):
    first = pickle.loads(tree.dumps(program([2, 3], func("RELU"))))
    second, last = first.expr, first.expr.expr
    assert (first.name.name, first.decl.shape, first.decl.inputByParty) == ("x", [2, 3], classes.Party.CLIENT)
    assert (second.decl.op, second.decl.expr.name, type(last)) == (classes.Operators.RELU, "x", classes.Output)
    nodes = [first, first.name, first.decl, second, second.decl, second.decl.expr, last, last.expr]
    tables = [getattr(item, field) for item in nodes for field in ("gamma", "decls", "optidict", "metadata")]
    assert len({id(table) for table in tables}) == len(tables)
    assert {item.depth for item in nodes} == {0}


def test_a_long_program_takes_no_recursion():
    steps = [Let(f"J{at + 1}", func("RELU", f"J{at}")) for at in range(3000)]
    assert len(tree.loads(tree.dumps([*steps, Let("", output("J3000"))]), "test")) == 3001


@pytest.mark.parametrize("value", [print, np.float32(1), types.SimpleNamespace(), {1}, [1], None])
@pytest.mark.parametrize("protocol", [0, 4])
def test_other_pickles_are_refused(value, protocol):
    with pytest.raises(ModelError, match="'other' is not a SeeDot program"):
        tree.loads(pickle.dumps(value, protocol), "other")


def test_random_damage_gives_numbers_or_an_error_of_ours(rounds):
    data, refused = np.frombuffer(tree.dumps(program(CUBE, pool("AvgPool"), bop("ADD", "a", "x"))), np.uint8), 0
    for seed in range(200 * rounds):
        rng, damaged = np.random.default_rng(seed), data.copy()
        damaged[rng.integers(len(data))] = rng.integers(256)
        try:
            Machine(FixedPoint(2, 64), np.arange(16), np.arange(0)).run(tree.loads(damaged.tobytes(), "test"))
        except MoError:
            refused += 1
    assert refused
