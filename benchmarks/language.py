"""A language model from ONNX to generation, beside ovc and NNCF.

python -m benchmarks.language MO FOLDER [PART ...]

FOLDER has model.onnx and config.json of SmolLM2-135M-Instruct, exported as docs/language-models.md says. The parts are
tokens, state and compression. It needs openvino-genai, nncf, transformers and onnxruntime.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime as ort
import openvino as ov
from transformers import AutoTokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = (Path(__file__).parents[1] / "LICENSE").read_text(encoding="utf-8")
CONTEXT, STEPS, WINDOW, WINDOWS = 384, 32, 256, 4
_NNCF = """
import sys, nncf, openvino as ov
mode = {"int8": dict(mode=nncf.CompressWeightsMode.INT8_ASYM),
        "int4": dict(mode=nncf.CompressWeightsMode.INT4_ASYM, group_size=64)}[sys.argv[3]]
ov.save_model(nncf.compress_weights(ov.convert_model(sys.argv[1]), **mode), sys.argv[2])
"""


def timed(*command):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    status = process.wait()
    assert status == 0, command
    return f"{time.perf_counter() - start:.1f} s"


class Decoder:
    """Calls a model of any of the forms, and carries its cache if it has no state."""

    def __init__(self, path):
        if path.suffix == ".onnx":
            session = ort.InferenceSession(path)
            self._shapes = {port.name: port.shape for port in session.get_inputs()}
            self._call, self._request = lambda feed: session.run(None, feed), None
        else:
            model = ov.Core().compile_model(path, "CPU")
            self._shapes = {port.any_name: [dim.min_length for dim in port.partial_shape] for port in model.inputs}
            self._request = request = model.create_infer_request()
            self._call = lambda feed: request.infer(feed, share_inputs=True).to_tuple()
        self.reset()

    def reset(self):
        pasts = {name: shape for name, shape in self._shapes.items() if name.startswith("past")}
        self._cache = {name: np.zeros((1, shape[1], 0, shape[3]), np.float32) for name, shape in pasts.items()}
        self._length = 0
        if self._request:
            self._request.reset_state()

    def __call__(self, tokens):
        start, self._length = self._length, self._length + len(tokens)
        feed = {
            "input_ids": np.int64([tokens]),
            "attention_mask": np.ones((1, self._length), np.int64),
            "position_ids": np.arange(start, self._length)[None],
            "beam_idx": np.int32([0]),
        }
        logits, *presents = self._call({name: (feed | self._cache)[name] for name in self._shapes})
        self._cache = dict(zip(self._cache, presents, strict=True))
        return logits[0]

    def generate(self, prompt, count):
        self.reset()
        tokens = [int(self(prompt)[-1].argmax())]
        start = time.perf_counter()
        while len(tokens) < count:
            tokens.append(int(self(tokens[-1:])[-1].argmax()))
        return tokens, (count - 1) / (time.perf_counter() - start)

    def perplexity(self, text):
        losses = []
        for window in np.reshape(text[: WINDOW * WINDOWS], (WINDOWS, WINDOW)):
            self.reset()
            logits = self(window)[:-1].astype(np.float64)
            losses += list(np.logaddexp.reduce(logits, 1) - logits[np.arange(WINDOW - 1), window[1:]])
        return f"perplexity {np.exp(np.mean(losses)):.3f}"


def speeds(models, text):
    """The best of seven runs for each model. They take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[model.generate(text[:CONTEXT], STEPS)[1] for model in models] for _ in range(7)]
    return [f"{best:.1f} tokens/s" for best in np.max(rounds, axis=0)]


def tokens(convert, source, folder, tokenizer):
    import openvino_genai as genai
    from openvino_tokenizers import convert_tokenizer

    convert("openvino_model", "--stateful")
    shutil.copy(source.with_name("config.json"), folder)
    for model, name in zip(
        convert_tokenizer(tokenizer, with_detokenizer=True), ("tokenizer", "detokenizer"), strict=True
    ):
        ov.save_model(model, folder / f"openvino_{name}.xml")
    prompt = tokenizer("The capital of France is").input_ids
    want = Decoder(source).generate(prompt, 24)[0]
    for backend in ("SDPA", "PA"):
        pipeline = genai.LLMPipeline(folder, "CPU", ATTENTION_BACKEND=backend, KV_CACHE_PRECISION="f16")
        got = pipeline.generate(ov.Tensor(np.int64([prompt])), max_new_tokens=24, ignore_eos=True).tokens[0]
        print(f"{backend}: {np.equal(got, want).sum()} of {len(want)} tokens are ONNX Runtime's")


def state(convert, source, folder, tokenizer):
    seconds = {"stateless": convert("stateless"), "stateful": convert("stateful", "--stateful")}
    models = [Decoder(folder / f"{name}.xml") for name in seconds]
    for name, speed in zip(seconds, speeds(models, tokenizer(TEXT).input_ids), strict=True):
        print(name, seconds[name], speed)


def compression(convert, source, folder, tokenizer):
    text = tokenizer(TEXT).input_ids
    print("source", Decoder(source).perplexity(text))
    for mode in ("int8", "int4"):
        seconds = {
            "ours.xml": convert("ours", "--compress_weights", mode),
            "nncf.xml": timed(sys.executable, "-c", _NNCF, source, folder / "nncf.xml", mode),
            "ours.onnx": convert("ours", "--compress_weights", mode, "--target", "onnx"),
        }
        models = [Decoder(folder / name) for name in seconds]
        for name, model, speed in zip(seconds, models, speeds(models, text), strict=True):
            size = (folder / name.replace(".xml", ".bin")).stat().st_size
            print(mode, name, seconds[name], f"{size / 1e6:.1f} MB", speed, model.perplexity(text), flush=True)


def main(mo, exported, *parts):
    source, tokenizer = Path(exported) / "model.onnx", AutoTokenizer.from_pretrained(NAME)
    with tempfile.TemporaryDirectory() as folder:

        def convert(name, *flags):
            return timed(mo, "-m", source, "-o", folder, "-n", name, *flags)

        for part in (tokens, state, compression):
            if part.__name__ in parts or not parts:
                part(convert, source, Path(folder), tokenizer)


if __name__ == "__main__":
    main(*sys.argv[1:])
