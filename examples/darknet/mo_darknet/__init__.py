"""Declares the format. Its reader and its extractors, in front/darknet, are imported only for a Darknet model."""

import re
from pathlib import Path

from mo.plugin import Flag, Format, MappedFile


def _recognize(file: MappedFile) -> float:
    if re.match(rb"(?:\xef\xbb\xbf)?(?:\s|[#;][^\n]*\n)*\[\s*net(?:work)?\s*\]", file.data[:4096]):
        return 1
    # The weights start with three small numbers, which is not enough to be sure.
    return 0.6 if re.match(rb"\0{4}[\0-\2]\0{3}.\0{3}", file.data[:12], re.DOTALL) else 0


DARKNET = Format(
    "darknet",
    title="Darknet",
    recognize=_recognize,
    suffixes=[".weights", ".cfg"],
    read=".front.darknet.reader:read",
    flags=[Flag("--input_cfg", Path, "The .cfg; by default the one that is named like the weights.")],
    # These only steer training and loading.
    ignored_attributes={
        "stopbackward",
        "onlyforward",
        "learning_rate",
        "dont_update",
        "burnin_update",
        "train_only_bn",
    },
)
