"""The benchmark models by name: python -m benchmarks.models FOLDER NAME... makes those that are missing."""

import sys
from functools import partial
from pathlib import Path

from benchmarks import onnx_models, paddle_models, pytorch_models, resnet, tf_models

# Each maker writes into a folder and returns the path that a converter is given.
SPEED = {
    "tf_resnet50": partial(tf_models.frozen, "ResNet50"),
    "tf_mobilenet_v2": partial(tf_models.frozen, "MobileNetV2"),
    "tf_efficientnet_b0_savedmodel": partial(tf_models.saved_model, "EfficientNetB0"),
    "tf_vgg16": partial(tf_models.frozen, "VGG16"),
    "tflite_mobilenet_v2": partial(tf_models.tflite, "MobileNetV2"),
    "onnx_resnet50": resnet.as_onnx,
    "onnx_minilm": onnx_models.minilm,
    "onnx_mlp_3gb": onnx_models.perceptron,
    "onnx_chain_4k": partial(onnx_models.chain, 4000),
    "onnx_chain_40k": partial(onnx_models.chain, 40_000),
    "pytorch_resnet50": partial(pytorch_models.exported, "resnet50"),
    "pytorch_vit_base": partial(pytorch_models.exported, "vit_base_patch16_224"),
    "caffe_resnet50": resnet.as_caffe,
    "mxnet_resnet50": resnet.as_mxnet,
    **{f"paddle_ocr_{name}": partial(paddle_models.ocr, name) for name in paddle_models.OCR},
}
_SHAPES = {
    "readers": onnx_models.readers,
    "concat": onnx_models.concat,
    "tf_chain": tf_models.chain,
    "calls": onnx_models.calls,
    **{
        name: getattr(onnx_models, name)
        for name in ("shared_weight", "shared_scale", "column_norms", "listed_integers", "split_weights")
    },
}
GROWTH = {f"{name}_{count}": partial(make, count) for name, make in _SHAPES.items() for count in (1000, 10_000)}

if __name__ == "__main__":
    for name in sys.argv[2:]:
        folder = Path(sys.argv[1], name)
        if not (note := folder / "made").exists():
            folder.mkdir(parents=True, exist_ok=True)
            note.write_text((SPEED | GROWTH)[name](folder).name)
