"""The API for plugins. With `mo.ops`, it is all that the built-in passes use."""

from mo import lowerings, ops
from mo.back.emitting import Emitters, emitter
from mo.back.half import exact_nodes
from mo.back.ir.layer import IrWriter, Layer, Packed, Weights
from mo.back.onnx.writer import OnnxWriter, Value
from mo.back.rounding import rounded_weights
from mo.back.targets import Destination, Interpreter, Target
from mo.builder import Builder, boxes
from mo.errors import ModelError, OptionError, UnsupportedError
from mo.front.extractors import Handle, extractor
from mo.front.formats import Format, open_model
from mo.front.importer import Importer
from mo.front.passes import FrontReplacementPattern, SourceMatch
from mo.front.source import SourceGraph, SourceNode
from mo.graph.dims import Dim, never_negative, unknown
from mo.graph.files import MappedFile
from mo.graph.graph import Graph, Node, Port
from mo.graph.interpreter import evaluate_graph
from mo.graph.low_bit import packed_like
from mo.graph.op import Moved, Op
from mo.graph.tensors import FileTensor, Tensor
from mo.graph.types import Array, Floats, Ints, TensorType, invert_order
from mo.ops.channels_last import ChannelsLast
from mo.ops.custom import CustomOp
from mo.options.flags import Flag
from mo.rewrite import patterns as p
from mo.rewrite.context import Context
from mo.rewrite.passes import BackReplacementPattern, Match, MiddleReplacementPattern, Skip

__all__ = [
    "Array", "BackReplacementPattern", "Builder", "ChannelsLast", "Context", "CustomOp", "Destination", "Dim",
    "Emitters", "FileTensor", "Flag", "Floats", "Format", "FrontReplacementPattern", "Graph", "Handle", "Importer",
    "Interpreter", "Ints", "IrWriter", "Layer", "MappedFile", "Match", "MiddleReplacementPattern", "ModelError",
    "Moved", "Node", "OnnxWriter", "Op", "OptionError", "Packed", "Port", "Skip", "SourceGraph", "SourceMatch",
    "SourceNode", "Target", "Tensor", "TensorType", "UnsupportedError", "Value", "Weights", "boxes", "emitter",
    "evaluate_graph", "exact_nodes", "extractor", "invert_order", "lowerings", "never_negative", "open_model", "ops",
    "p", "packed_like", "rounded_weights", "unknown",
]  # fmt: skip
