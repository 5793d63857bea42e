"""MXNet."""

from pathlib import Path

from mo.errors import FrameworkError
from mo.front.formats import TEXT_START, Format, starts_with
from mo.options.flags import Flag

_START = rb"\x12\x01\0{6}|" + TEXT_START + rb"\{\s*\"(?:nodes|arg_nodes|attrs|heads)\""

FORMAT = Format(
    "mxnet",
    title="MXNet",
    recognize=lambda file: starts_with(_START, file),
    suffixes=[".params"],
    packages=["mxnet"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    flags=[
        Flag(
            "--input_symbol", Path, "The symbol JSON; by default net-symbol.json for net-0000.params.", names_model=True
        ),
        Flag("--nd_prefix_name", str, "Weights in PREFIX_args.nd and PREFIX_auxs.nd.", metavar="PREFIX"),
        Flag("--pretrained_model_name", Path, "A .params file with the weights that the .nd files lack."),
    ],
    ignored_attributes={"num_args", "workspace", "cudnn_tune", "cudnn_off", "ctx", "forward_stype"},
    commutative={"elemwise_add", "elemwise_mul", "broadcast_add", "broadcast_mul", "_maximum", "_minimum"},
    error=FrameworkError,
)
