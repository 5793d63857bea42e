"""An exporter leaves out an attribute that has its default, so ours must be the standard's."""

import numpy as np
import onnx

from mo.front.onnx.reader import NEWEST_OPSET
from mo.registry import Registry

# These stand for "not given". The extractor then works the default out, since it differs between op sets or ops.
NOT_GIVEN = (None, ())


def same(ours, theirs):
    if isinstance(theirs, bytes):
        return ours == theirs.decode()
    return np.array_equal(np.float32(ours), np.float32(theirs))


def test_defaults_are_those_of_the_standard():
    faults, checked = [], 0
    for extractor in dict.fromkeys(Registry().extractors("onnx").all().values()):
        for op in (op for op in extractor.ops if onnx.defs.has(op, NEWEST_OPSET)):
            for name, attribute in onnx.defs.get_schema(op, NEWEST_OPSET).attributes.items():
                parameter = extractor.signature.attributes.get(name)
                if parameter is None or parameter.default in NOT_GIVEN or not attribute.default_value.name:
                    continue
                checked += 1
                theirs = onnx.helper.get_attribute_value(attribute.default_value)
                if parameter.default is parameter.empty or not same(parameter.default, theirs):
                    faults.append(f"{op}.{name} is {theirs}, not {parameter.default}")
    assert not faults
    assert checked > 100
