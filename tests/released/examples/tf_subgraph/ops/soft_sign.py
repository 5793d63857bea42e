from mo.plugin import Array, CustomOp, TensorType


class SoftSign(CustomOp):
    # OpenVINO has this layer. Leave `opset` out for one that your own runtime extension provides.
    opset = "opset9"

    def infer(self, x: TensorType) -> TensorType:
        return x.plain()

    def evaluate(self, x: Array) -> Array:
        return x / (1 + abs(x))
