"""Gives a detector the inputs and outputs that applications of the old Model Optimizer read.

The graph itself stays, so the detections are TensorFlow's own whichever version exported it.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo.errors import OptionError, UnsupportedError
from mo.front.names import find_endpoint
from mo.front.source import IDENTITIES, IDENTITY, INPUT, Endpoint, SourceGraph, SourceNode
from mo.front.tf.detectors.config import FIXED_SHAPE, FLAG, Config
from mo.front.tf.detectors.names import RETINANET_ROWS, ROWS
from mo.graph.types import F32, TensorType

_LISTS = ("detection_boxes", "detection_scores", "detection_classes", "num_detections")
_MASKS = "detection_masks"
_IMAGE_INFO = "image_info"
# The runner knows these nodes by their names.
_NODE, _RETINANET_NODE = "mo.detections", "mo.retinanet"


def list_detections(graph: SourceGraph, config: Config) -> None:
    """Before the cut, so that --input_shape and --batch outrank the config."""
    tensors = [_output(graph, name) for name in _LISTS]
    if None in tensors:
        raise OptionError(
            f"'{config.file}' does not belong to this graph, which has no output '{_LISTS[tensors.index(None)]}'. "
            f"{FLAG} is for graphs that the Object Detection API exported with their post-processing."
        )
    lists = [tensor for tensor in tensors if tensor]
    exported_size = _size_image(graph, lists, config)
    masks = _output(graph, _MASKS) if config.proposals else None
    rows, matrix, planes = (graph.unique_name(f"{_NODE}:{at}") for at in range(3))
    # With the old tool's scripts, --output names TensorFlow's lists and means the rows.
    names = _spelled("detection_output") if config.proposals else _ssd_names(graph, lists[0])
    outputs = [Endpoint(rows, names, _LISTS)]
    inputs = [_without_name(graph, tensor) for tensor in lists]
    if masks:
        outputs += [
            Endpoint(planes, _spelled("masks"), (_MASKS,)),
            Endpoint(matrix, _spelled("reshape_do_2d")),
        ]
        inputs.append(_mask_logits(graph, _without_name(graph, masks)))
    attributes = {"config": config, "exported_size": exported_size, "endpoints": outputs}
    graph.add(SourceNode(ROWS, inputs, attributes, _NODE, [rows, matrix, planes][: 3 if masks else 2]))
    graph.unnamed.update([rows, matrix, planes, *names])
    graph.outputs = list(outputs)


def complete_two_stages(graph: SourceGraph) -> None:
    """After the cut, since scripts name neither image_info nor the masks. Nothing reads image_info."""
    for node in graph:
        if node.op == ROWS and node.attributes["config"].proposals and graph.inputs:
            present = {output.tensor for output in graph.outputs}
            graph.outputs += [output for output in node.attributes["endpoints"] if output.tensor not in present]
            graph.inputs = list(map(_with_short_name, graph.inputs))
            tensor = graph.unique_name(_IMAGE_INFO)
            graph.add(SourceNode(INPUT, (), {"type": TensorType(F32, (1, 3))}, tensor, [tensor]))
            graph.inputs.append(Endpoint(tensor, _spelled(tensor)))


def list_retinanet_detections(graph: SourceGraph) -> None:
    """After the cut, whose --output names the three lists."""
    if len(graph.inputs) != 1:
        raise OptionError(f"RetinaNet's config needs a graph with one input, but this has {len(graph.inputs)}")
    rows, names = graph.unique_name(f"{_RETINANET_NODE}:0"), (*graph.outputs[0].names, "DetectionOutput")
    inputs = [endpoint.tensor for endpoint in (*graph.inputs, *graph.outputs)]
    graph.add(SourceNode(RETINANET_ROWS, inputs, {}, _RETINANET_NODE, [rows]))
    graph.unnamed.update([rows, *names])
    graph.outputs = [Endpoint(rows, names)]


def _spelled(name: str) -> tuple[str, ...]:
    return name, f"{name}:0"


def _with_short_name(endpoint: Endpoint) -> Endpoint:
    """The alias also tells lists without names, such as --layout's, which inputs they are for."""
    short = endpoint.names[0].removesuffix(":0")
    return Endpoint(endpoint.tensor, tuple(dict.fromkeys([*endpoint.names, short])), (*endpoint.aliases, short))


def _output(graph: SourceGraph, name: str) -> str | None:
    position = find_endpoint(name, graph.outputs)
    if position is not None:
        return graph.outputs[position].tensor
    return f"{name}:0" if graph.producer(f"{name}:0") else None


def _without_name(graph: SourceGraph, tensor: str) -> str:
    """Removes the Identity that names an output, so that a flag with this name finds the new output."""
    node = graph.producer(tensor)
    if node is None or node.op != "Identity" or len(node.inputs) != 1 or graph.is_read(tensor):
        return tensor
    graph.remove(node)
    return node.inputs[0]


def _ssd_names(graph: SourceGraph, boxes: str) -> tuple[str, ...]:
    """In a TensorFlow 2 export the old tool put the rows in the place of the called function's first result."""
    call = graph.producer(boxes)
    first = [call.inputs[0]] if call and call.op == IDENTITY else []
    return (*first, "detection_boxes:0", "detection_boxes", "DetectionOutput")


def _size_image(graph: SourceGraph, lists: Sequence[str], config: Config) -> tuple[int, ...] | None:
    """Fixes the sizes of the input. Gives the height and the width that the export had, if they were fixed."""
    inputs = [node for node in graph.upstream(lists) if node.op == INPUT]
    images = [node for node in inputs if len(node.attributes["type"].dims or ()) == 4]
    if len(images) != 1:
        raise UnsupportedError(
            f"{FLAG} needs a graph with one input of images, but this has {len(images)}. "
            "Export it with --input_type image_tensor."
        )
    (image,) = images
    type: TensorType = image.attributes["type"]
    batch, *size, channels = type.shape
    exported = type.with_shape(size).static_shape
    # Other resizers have the exported size worked into their constants.
    if config.resizer.image and (exported is None or config.resizer.kind == FIXED_SHAPE):
        size = list(config.resizer.image)
    dims = batch if isinstance(batch, int) else 1, *size, channels
    image.attributes = {**image.attributes, "type": type.with_shape(dims)}
    return exported


def _mask_logits(graph: SourceGraph, masks: str) -> str:
    """[detections, 1 or classes, height, width], before the API picks each detection's own class."""
    node, is_squashed = graph.producer(masks), False
    for _ in range(len(graph)):
        if node is None or not node.inputs:
            break
        if node.op == "Squeeze" and node.attributes.get("squeeze_dims") == (1,) and is_squashed:
            return node.outputs[0]
        if node.op not in (*IDENTITIES, "Reshape", "Cast", "Sigmoid", "Gather", "GatherV2"):
            break
        is_squashed = is_squashed or node.op == "Sigmoid"
        masks = node.inputs[list(node.outputs).index(masks) if node.op == IDENTITY else 0]
        node = graph.producer(masks)
    raise UnsupportedError(
        f"{FLAG}: {_MASKS} does not come from a mask stage, as with number_of_stages: 3. "
        "Without the flag, the graph keeps TensorFlow's own outputs."
    )
