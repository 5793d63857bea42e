"""The ops of plugins."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import OnnxWriter, Value
from mo.errors import UnsupportedError
from mo.graph.graph import Port
from mo.graph.tensors import Tensor


@emitter("onnx", ops.CustomOp)
def custom(w: OnnxWriter, op: ops.CustomOp, *inputs: Port) -> list[Value]:
    if not op.domain:
        raise UnsupportedError(
            f"{op.kind} ({op.origin}) cannot be written for the target onnx. "
            'Give the class a domain, as in domain = "com.acme", or an emitter, or lower it in a back pass.'
        )
    w.import_domain(op.domain, op.domain_version)
    attributes = {name: x.numpy() if isinstance(x, Tensor) else x for name, x in op.attributes.items()}
    return w.op_all(op.kind, len(w.node.outputs), *inputs, domain=op.domain, **attributes)
