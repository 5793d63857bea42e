"""Each entry is a part of the message, and then the nodes that must be refused with it."""

import struct

import numpy as np

from mo.front.source import SourceGraph, SourceNode
from mo.front.tflite.reader import FROM_BLOCKS
from tests.front.lowering import integers, node, x

VECTOR, MATRIX, IMAGE, CODES = x(2), x(2, 2), x(1, 4, 4, 1), x(2, 4, dtype=np.int8)
WINDOW = {"window": (1,), "strides": (), "base_dilations": (), "dilations": (), "padding": ()}
GATHER = {
    "offset_dims": (1,),
    "collapsed_dims": (0,),
    "indexed_dims": (0,),
    "index_vector_dim": 1,
    "slice_sizes": (1, 2),
}
SCATTER = {"window_dims": (1,), "inserted_dims": (0,), "indexed_dims": (0,), "index_vector_dim": 1}
LSTM = {"activation": 4, "cell_clip": 0.0, "proj_clip": 0.0}
# The weights of the input and of the state, the peepholes, the biases, the projection, and the states.
GATES = [*[MATRIX] * 8, *[None] * 3, *[VECTOR] * 4, None, None, MATRIX, MATRIX]


def body(op="ADD", reads="ab", inputs="ab", outputs="y", **attributes):
    graph = SourceGraph()
    for name in inputs:
        graph.add_input(name, x())
    graph.add(SourceNode(op, reads, attributes, "y", "y"))
    for name in outputs:
        graph.add_output(name)
    return graph


def reduce_window(*bodies, **changes):
    return node("STABLEHLO_REDUCE_WINDOW", VECTOR, 0.0, **WINDOW | changes)._replace(bodies=bodies)


def gather(**changes):
    return node("STABLEHLO_GATHER", MATRIX, integers(2, 1), **GATHER | changes)


def scatter(combiner="ADD", updates=MATRIX, **changes):
    return node("STABLEHLO_SCATTER", MATRIX, integers(2, 1), updates, **SCATTER | changes)._replace(
        bodies=[body(combiner)]
    )


def unpool(*numbers):
    """The strides, the window and the activation."""
    return node("MaxUnpooling2D", IMAGE, IMAGE, options=struct.pack("<6i", 1, *numbers))


MISFITS = [
    ("blocks of the shape", node(FROM_BLOCKS, CODES, x(4), block_size=2, block_shape=(2, 1))),
    (
        "in blocks of",
        *(
            node(FROM_BLOCKS, codes, scales, block_size=size, block_shape=())
            for codes, scales, size in (
                (x(None, 4, dtype=np.int8), x(4), 2),
                (CODES, x(4), 0),
                (CODES, x(1), 8),
                (CODES, integers(4), 2),
                (CODES, x(3), 2),
            )
        ),
    ),
    ("but needs 2", node("IF", x()), node("WHILE", x())),
    ("but needs 1", node("STABLEHLO_COMPOSITE", x())),
    (
        "tile the image",
        unpool(2, 1, 2, 2, 0),
        unpool(2, 2, 2, 2, 1),
        unpool(0, 2, 0, 2, 0),
        unpool(4097, 1, 4097, 1, 0),
    ),
    (
        "a padding and 5 integers",
        node("MaxUnpooling2D", IMAGE, IMAGE, options=struct.pack("<6i", 1, 2, 2, 2, 2, 0)[:-1]),
    ),
    (
        "or a state is missing",
        *(
            node("LSTM", MATRIX, *GATES[:at], None, *GATES[at + 1 :], **LSTM)
            for at in (1, 3, 4, 5, 7, 11, 12, 14, 17, 18)
        ),
    ),
    (
        "one value of two",
        reduce_window(),
        reduce_window(body(), body()),
        reduce_window(body(inputs="abc")),
        reduce_window(body(outputs="yy")),
    ),
    (
        "one op on its two inputs",
        reduce_window(body(outputs="a")),
        reduce_window(body(outputs="z")),
        reduce_window(body(reads="aa")),
        reduce_window(body(activation=1)),
    ),
    ("a body that is a SUB", reduce_window(body("SUB"))),
    ("combines nothing", reduce_window(body(outputs="b"))),
    (
        "the window",
        *(
            reduce_window(body(), **{name: value})
            for name in ("window", "strides", "dilations")
            for value in ((1, 1), (0,))
        ),
    ),
    ("repeat, or do not fit", gather(indexed_dims=(0, 0)), gather(collapsed_dims=(2,)), scatter(indexed_dims=(2,))),
    ("are not vectors of", gather(index_vector_dim=0)),
    ("slices of", gather(slice_sizes=(1,)), gather(offset_dims=()), gather(slice_sizes=(1, -1))),
    ("indexes no axis", gather(indexed_dims=())),
    ("a scatter that combines by", scatter("LOGICAL_OR")),
    ("the updates", scatter(updates=x(2, 2, 2)), scatter(inserted_dims=())),
]
