"""What was recorded from the release."""

import json

import numpy as np

from tests.released.commands import EXAMPLES, HERE

RELEASED = json.loads((HERE / "surface.json").read_text(encoding="utf-8"))

with np.load(EXAMPLES / "demo/recorded.npz") as _arrays:
    # The demo model's input, and TensorFlow's output for it.
    IMAGE, SCORES = _arrays["image"], _arrays["scores"]
