"""Flex ops: TensorFlow nodes that the converter left as they were, under their op's name with a prefix."""

from __future__ import annotations

import functools

from mo.front.common.foreign import extractors_of
from mo.front.extractors import Extractor
from mo.options.flags import Options
from mo.rewrite.registry import Registry, members

PREFIX = "Flex"
# Stands for all of them, and has the attribute "op".
FLEX = "tflite.Flex"


class FlexOps:
    def __init__(self, options: Options) -> None:
        self._options = options

    def tensorflow_op(self, name: str) -> str | None:
        """None for a name that is no Flex op, an unsupported one, or one that an extension handles."""
        op = name.removeprefix(PREFIX)
        if op == name or not op.isidentifier() or op not in extractors_of("tf") or name in self._extended:
            return None
        return op

    @functools.cached_property
    def _extended(self) -> set[str]:
        plugins = Registry(self._options.extensions, "tflite", self._options.target).plugins
        return {op for item in members(plugins, Extractor) if item.format == "tflite" for op in item.ops}
