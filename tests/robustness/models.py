"""One fixture for each reader, to be copied and spoilt."""

import json
import shutil
from pathlib import Path

from tests.support import FIXTURES

# Each fixture's files: the one that the flags name first, then its companions.
FILES = {
    "tf/mobilenet_v1": ["frozen.pb"],
    "tf/text_pbtxt": ["frozen.pbtxt"],
    "tf/checkpoint_v2": ["graph.pb", "model.ckpt.index", "model.ckpt.data-00000-of-00001"],
    "tf/meta_graph": ["model.ckpt.meta", "model.ckpt.index"],
    "tf/saved_model_tf1": ["saved_model/saved_model.pb", "saved_model/variables/variables.index"],
    "tflite/prelu": ["model.tflite"],
    "onnx/resnet_external_data": ["model.onnx", "model.data"],
    "caffe/resnet_narrow": ["model.caffemodel", "deploy.prototxt"],
    "mxnet/gluon_resnet_narrow": ["m-0000.params", "m-symbol.json"],
    "cntk/nested_blocks": ["m.model"],
    "paddle/network": ["m.pdmodel", "m.pdiparams"],
    "paddle/network_pir": ["m.json", "m.pdiparams"],
    "ir/ovc_deconvolution": ["model.xml", "model.bin"],
    "pytorch/small": ["model.pt2"],
}


def copied(fixture):
    """Copy a fixture into the current folder, and return its flags."""
    shutil.copytree(FIXTURES / fixture, Path(), dirs_exist_ok=True)
    return json.loads(Path("case.json").read_text(encoding="utf-8"))["args"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
