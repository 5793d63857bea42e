"""The attributes that an extractor declares."""

import functools
import inspect


@functools.cache
def attributes_of(extractor):
    """Its keyword parameters by attribute name. For PyTorch they are those of the function that `aten` wraps."""
    run = inspect.getclosurevars(extractor.function).nonlocals.get("run") if extractor.format == "pytorch" else None
    return (inspect.getclosurevars(run).nonlocals["inner"] if run else extractor).signature.attributes
