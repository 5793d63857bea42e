"""Runs a Caffe model on Caffe or, if it has a fork's layers or there is no Caffe, on OpenCV 4."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

import numpy as np

os.environ.setdefault("GLOG_minloglevel", "2")

# What OpenCV calls some fork layers. Its Proposal needs the defaults of Faster R-CNN's Python layer spelled out.
_RESPELLINGS = [
    ('"ReorgYolo"', '"Reorg"'),
    (
        r'(?s)"Python"([^{}]*)python_param\s*\{[^{}]*ProposalLayer[^{}]*"\W*feat_stride\W+([0-9]+)"[^{}]*\}',
        r'"Proposal"\1 proposal_param { feat_stride: \2 base_size: 16 min_size: 16 ratio: 0.5 ratio: 1 ratio: 2 '
        "scale: 8 scale: 16 scale: 32 pre_nms_topn: 6000 post_nms_topn: 300 nms_thresh: 0.7 }",
    ),
]


def _files(model: Dict[str, Any]) -> Tuple[str, Path]:
    """The prototxt's text, and the weights."""
    given = Path(model.get("input_model") or model["input_proto"])
    is_text = given.suffix.lower() in (".prototxt", ".pt", ".txt")
    proto = Path(model.get("input_proto") or (given if is_text else given.with_suffix(".prototxt")))
    return proto.read_text(encoding="utf-8-sig"), given.with_suffix(".caffemodel") if is_text else given


def _net(model: Dict[str, Any]) -> Optional[Any]:
    """The parsed prototxt, if Caffe is here and has all its layers. It would abort the process otherwise."""
    try:
        import caffe
        from google.protobuf import text_format
    except ImportError:
        return None
    try:
        net = text_format.Parse(_files(model)[0], caffe.proto.caffe_pb2.NetParameter())
    except text_format.ParseError:
        return None
    # A Python layer would import whatever module the file names.
    return net if {layer.type for layer in net.layer} <= set(caffe.layer_type_list()) - {"Python"} else None


def title(model: Dict[str, Any]) -> str:
    if _net(model) is not None:
        import caffe

        return f"Caffe {caffe.__version__}"
    import cv2

    if not hasattr(cv2.dnn, "readNetFromCaffe"):
        raise ImportError("No module named 'caffe'")
    return f"OpenCV {cv2.__version__}"


def run(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    net = _net(model)
    return _run_opencv(model, feed, wanted) if net is None else _run_caffe(net, model, feed, wanted)


def _run_caffe(proto: Any, model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    """`model["nodes"]` has the layers that are left after the cuts, with each value of a blob under its own name."""
    import caffe

    layers = proto.layer or proto.layers
    by_name = {layer.name: layer for layer in reversed(layers) if all(rule.phase for rule in layer.include)}
    cut = type(proto)(input=list(feed))
    for x in feed.values():
        cut.input_shape.add(dim=x.shape)
    # A blob that was overwritten through shared memory is a copy of its old self, which is then given the new values.
    overwrites = {}
    for name, inputs, outputs in model["nodes"]:
        if name not in by_name and name.endswith("/overwritten"):
            copy = {"name": f"{outputs[0]}/copy", "bottom": inputs[1:], "top": outputs}
            layer = cut.layer.add(type="Power", **copy) if proto.layer else cut.layers.add(type="POWER", **copy)
            overwrites[layer.name] = inputs[0], outputs[0]
        elif name in by_name:
            layer = (cut.layer if proto.layer else cut.layers).add()
            layer.CopyFrom(by_name[name])
            layer.bottom[:], layer.top[:] = inputs[: len(layer.bottom)], outputs
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "cut.prototxt").write_text(str(cut), encoding="utf-8")
        weights = _files(model)[1]
        net = caffe.Net(
            str(Path(folder) / "cut.prototxt"), caffe.TEST, weights=str(weights) if weights.exists() else None
        )
    for name, x in feed.items():
        net.blobs[name].data[...] = x
    for at, name in enumerate(net._layer_names):
        net._forward(at, at)
        if name in overwrites:
            written, blob = overwrites[name]
            net.blobs[blob].data.flat = net.blobs[written].data
    return {name: net.blobs[name].data.copy() for name in wanted if name in net.blobs}


def _run_opencv(model: Dict[str, Any], feed: Dict[str, Any], wanted: List[str]) -> Dict[str, Any]:
    import cv2

    text, weights = _files(model)
    for theirs, opencvs in _RESPELLINGS:
        text = re.sub(theirs, opencvs, text)
    net = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8), np.fromfile(str(weights), np.uint8))
    net.enableFusion(False)
    for name, x in feed.items():
        net.setInput(x, name)
    layers = {outputs[0]: name for name, _, outputs in model["nodes"] if name in net.getLayerNames()}
    found = [name for name in wanted if name in layers]
    return dict(zip(found, net.forward([layers[name] for name in found])))
