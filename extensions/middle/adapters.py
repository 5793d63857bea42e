"""Inserts what the preprocessing and layout flags ask for."""

from __future__ import annotations

from mo.plugin import Builder, MiddleReplacementPattern, Node, invert_order, ops


class InsertPreprocessing(MiddleReplacementPattern):
    """input -> (reverse(transpose(input)) - mean) / scale, and output -> transpose(output)."""

    stage = "prepare"
    preserves_values = False

    def run(self, b: Builder) -> None:
        if self.context.is_main(b.graph):
            for position in self.context.input_adapters:
                self._adapt_input(b, b.graph.parameters[position], position)
            for position in self.context.output_adapters:
                self._adapt_output(b, b.graph.results[position], position)

    def _adapt_input(self, b: Builder, old: Node, position: int) -> None:
        assert isinstance(old.op, ops.Parameter)
        adapter, type = self.context.input_adapters[position], old.output.type
        if adapter.order:
            type = type.with_shape(type.shape[axis] for axis in invert_order(adapter.order))
        new = b.graph.add(old.op.replace(type=type, layout=adapter.layout), (), [type], old.name)
        # An input that is fed in another type is read by a cast alone, and the arithmetic belongs behind that.
        source = old.output
        if adapter.dtype not in (None, source.dtype) and source.uses:
            source = source.readers[0].output
        b.scope = f"{old.name}/preprocessing"
        x = b.convert(new.output, source.dtype)
        if adapter.order:
            x = b.transpose(x, adapter.order)
        if adapter.reversed_axis is not None:
            x = b.gather(x, [2, 1, 0], adapter.reversed_axis)
        if adapter.mean is not None:
            x = x + b.constant(-adapter.mean, x.dtype, precise=True)
        if adapter.scale is not None:
            x = x / b.constant(adapter.scale, x.dtype, precise=True)
        b.graph.replace(source, x)
        b.graph.remove_if_dead(source.node)
        b.graph.replace_terminal(old, new)

    def _adapt_output(self, b: Builder, old: Node, position: int) -> None:
        adapter, (x,) = self.context.output_adapters[position], old.inputs
        b.scope = f"{old.name}/layout"
        op, names = old.op.replace(layout=adapter.layout), old.op.attributes["axis_names"]
        if adapter.order:
            x = b.transpose(x, adapter.order)
            op = op.replace(axis_names=[names[axis] for axis in adapter.order] if len(names) == x.rank else ())
        b.graph.replace_terminal(old, b.graph.add(op, [x], (), old.name))
