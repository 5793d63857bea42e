"""The core graph as a net, for a target whose files the report cannot read."""

from __future__ import annotations

from mo.graph.graph import Graph, Port
from mo.graph.op import Assign, Constant, Parameter, Result
from mo.ops.channels_last import ChannelsLast
from mo.report.nets.model import Net, Step, Value
from mo.report.nets.spelling import spelled, tensor_value, typed_value


def core_net(graph: Graph) -> Net:
    net, values = Net(), dict[Port, Value]()
    for node in graph.ordered():
        op = node.op
        if isinstance(op, Constant):
            values[node.output] = tensor_value(node.name, op.tensor)
            continue
        for port in node.outputs:
            names = (op.names if isinstance(op, Parameter) else ()) or port.names or (node.name,)
            values[port] = typed_value(names[0], port.type)
            values[port].aliases = names[1:]
        inputs, outputs = ([values[port] for port in side] for side in (node.inputs, node.outputs))
        step = Step(op.kind, node.name, inputs, outputs, nodes=[node])
        if isinstance(op, Parameter):
            step.op, step.role = "Input", "input"
        elif isinstance(op, Result) and not isinstance(op, Assign):
            step.op, step.role = "Output", "output"
        else:
            shown = op.window if isinstance(op, ChannelsLast) else op
            step.op = op.kind if shown is op else f"{shown.kind} (channels last)"
            for name, value in shown.attributes.items():
                if isinstance(value, Graph):
                    step.bodies.append((name, core_net(value)))
                else:
                    step.attributes[name] = spelled(value)
        net.steps.append(step)
    return net
