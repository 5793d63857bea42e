"""Flex ops: TensorFlow nodes that the converter left as they were, under their op's name with a prefix."""

from __future__ import annotations

from mo.rewrite.context import Context

PREFIX = "Flex"
# Stands for all of them, and has the attribute "op".
FLEX = "tflite.Flex"


def tensorflow_op(name: str, context: Context) -> str | None:
    """None for a name that is no Flex op, an unsupported one, or one that a plugin handles."""
    op, extractors = name.removeprefix(PREFIX), context.registry.extractors
    if op == name or not op.isidentifier() or op not in extractors("tf") or name in extractors("tflite"):
        return None
    return op
