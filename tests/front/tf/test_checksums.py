"""A checkpoint with one wrong bit must not give a model with other weights."""

import shutil

import numpy as np
import pytest

import mo
from mo.errors import ModelError
from mo.front.tf.checksums import masked_crc
from mo.graph.files import MappedFile
from tests.support import FIXTURES, load_case


def flip_bit(path, position):
    data = bytearray(path.read_bytes())
    data[position] ^= 1
    path.write_bytes(data)


def test_the_checksum_of_a_long_span():
    """A CRC-32C that is followed by itself has a fixed one, whatever the data."""
    data = np.random.default_rng(0).bytes(1_000_001)

    def unmasked(message):
        rotated = (masked_crc(MappedFile(b"?" + message), 1, 1 + len(message)) - 0xA282EAD8) % 2**32
        return (rotated >> 17 | rotated << 15) % 2**32

    assert unmasked(b"123456789") == 0xE3069283
    assert unmasked(data + unmasked(data).to_bytes(4, "little")) == 0x48674BC7


@pytest.mark.parametrize(
    ("suffix", "words"),
    [(".data-00000-of-00001", r": '\S+' does not match its checksum"), (".index", ": the block .* checksum")],
)
def test_a_wrong_bit_in_a_bundle(suffix, words, tmp_path):
    folder = shutil.copytree(FIXTURES / "tf" / "saved_model_tf1" / "saved_model", tmp_path / "model")
    flip_bit(folder / "variables" / f"variables{suffix}", 20)
    with pytest.raises(ModelError, match=f"variables{suffix}' is damaged{words}"):
        mo.convert_model(folder)


def test_a_wrong_bit_in_the_older_format(tmp_path):
    folder = shutil.copytree(FIXTURES / "tf" / "checkpoint_v1", tmp_path / "model")
    arguments = load_case(folder)[0]["args"]
    graph, checkpoint = (folder / arguments[arguments.index(f"--input_{what}") + 1] for what in ("model", "checkpoint"))
    flip_bit(checkpoint, checkpoint.stat().st_size // 2)
    with pytest.raises(ModelError, match=f"{checkpoint.name}' is damaged: .* checksum"):
        mo.convert_model(graph, input_checkpoint=checkpoint)
