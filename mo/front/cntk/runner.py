"""Runs a model on CNTK."""

from typing import Any, Dict, List

import cntk
import numpy as np

cntk.device.try_set_default_device(cntk.device.cpu())


def title(model: Dict[str, Any]) -> str:
    return f"CNTK {cntk.__version__}"


def _variables(network: Any) -> Dict[str, Any]:
    """Every value outside Block functions, by its uid and by its name. Inputs and outputs have the first claim."""
    functions = cntk.logging.graph.depth_first_search(network, lambda item: isinstance(item, cntk.Function), depth=0)
    inner = [output for function in functions for output in function.outputs]
    listed = [*inner, *network.outputs, *network.arguments, *network.placeholders]
    return {key: variable for variable in listed for key in (variable.name, variable.uid) if key}


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    if model["rewired"]:
        raise ValueError("it can be cut only at whole tensors")
    network = cntk.load_model(model["input_model"])
    variables = _variables(network)
    found = list(
        {variables[name].uid: name for name in reversed(wanted) if name in variables and name not in feed}.values()
    )
    inputs = {}
    for name in feed:
        old = variables[name]
        # A placeholder that was never bound has no axes of its own, and stands for a sequence.
        axes = cntk.Axis.default_input_variable_dynamic_axes() if old.is_placeholder else old.dynamic_axes
        if len(axes) == 2 and feed[name].ndim == len(old.shape) + 1:
            axes = [cntk.Axis.default_batch_axis()]
        shape = feed[name].shape[len(axes) :]
        dtype = feed[name].dtype.type if old.is_placeholder else old.dtype
        inputs[name] = cntk.input_variable(shape, dtype, dynamic_axes=list(axes))
    cut = cntk.combine([variables[name] for name in found]).clone("share", {variables[k]: inputs[k] for k in feed})
    values = {new: list(feed[k]) if len(new.dynamic_axes) == 2 else feed[k] for k, new in inputs.items()}
    results = cut.eval({variable: value for variable, value in values.items() if variable in cut.arguments})
    arrays = [results[output] for output in cut.outputs] if isinstance(results, dict) else [results]
    by_uid = {variables[name].uid: np.asarray(array) for name, array in zip(found, arrays)}
    return {name: by_uid[variables[name].uid] for name in wanted if name in variables and variables[name].uid in by_uid}
