"""Ops that compute what another does, from arguments of the same names."""

_RENAMED = {
    "absolute": "abs", "arccos": "acos", "arccosh": "acosh", "arcsin": "asin", "arcsinh": "asinh", "arctan": "atan",
    "arctan2": "atan2", "arctanh": "atanh", "argwhere": "nonzero", "divide": "div", "fix": "trunc", "ger": "outer",
    "greater": "gt", "greater_equal": "ge", "less": "lt", "less_equal": "le", "multiply": "mul", "negative": "neg",
    "not_equal": "ne", "subtract": "sub", "row_stack": "vstack", "positive": "alias", "lift_fresh": "alias",
    "float_power": "pow", "linalg_matmul": "matmul", "special_expit": "sigmoid", "adjoint": "mH",
    "_unsafe_index_put": "index_put", "unsafe_split_with_sizes": "split_with_sizes", "_conj": "conj",
    "conj_physical": "conj", "_conj_physical": "conj", "native_channel_shuffle": "channel_shuffle",
    "new_empty_strided": "empty_strided", "_convolution_mode": "convolution", "frobenius_norm": "norm",
    "nll_loss_nd": "nll_loss", "nll_loss2d": "nll_loss", "_convolution": "convolution", "lift": "alias",
    "linalg_inv": "inverse", "linalg_inv_ex": "inverse", "_linalg_det": "linalg_det",
    "rrelu_with_noise_functional": "rrelu",
}  # fmt: skip
_SPECIAL = "erf erfc exp2 expm1 log1p log_softmax logit logsumexp round sinc softmax xlogy"
_COPIED_VIEWS = (
    "alias as_strided detach diagonal expand narrow permute select slice split split_with_sizes squeeze t transpose "
    "unbind unfold unsqueeze view view_as_complex view_as_real"
)
_PLAIN = {
    **_RENAMED,
    **{f"special_{name}": name for name in _SPECIAL.split()},
    **{f"{name}_copy": name for name in _COPIED_VIEWS.split()},
}
SYNONYMS = {f"aten.{name}": f"aten.{plain}" for name, plain in _PLAIN.items()}
